import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { DroverError, messageOf } from "@drover/core";
import { localhostAllowedHostnames, validateHostHeader } from "@modelcontextprotocol/server";
import { z } from "zod";
import type { Endpoint } from "./endpoint.ts";
import { hashToken } from "./tokens.ts";

/** A loopback port, on which a bearer token selects the endpoint. */
export interface Listener {
  readonly url: string;
  /** Also cuts the open connections. */
  close(): Promise<void>;
}

type FindEndpoint = (tokenHash: string) => Endpoint | undefined;

/** Listens on `port` of 127.0.0.1, or on any free one for 0. */
export async function listen(port: number, find: FindEndpoint): Promise<Listener> {
  const server = createServer((request, response) => route(request, response, find));
  await once(server.listen(port, "127.0.0.1"), "listening").catch((cause: unknown) => {
    throw new DroverError("invalid_options", `Cannot serve MCP on port ${port}: ${messageOf(cause)}`, { cause });
  });
  const url = `http://127.0.0.1:${z.object({ port: z.int() }).parse(server.address()).port}/mcp`;
  return {
    url,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

/** Nothing of a body is read before its request has passed these checks. */
function route(request: IncomingMessage, response: ServerResponse, find: FindEndpoint): void {
  const { host, origin, authorization = "" } = request.headers;
  // Only browsers send an Origin, and no page has any business here, whichever name it has made point to loopback.
  if (origin !== undefined || !validateHostHeader(host, localhostAllowedHostnames()).ok) {
    return refuse(response, 403, "This endpoint serves programs on this machine only.");
  }
  if (request.url !== "/mcp") return refuse(response, 404, "The endpoint is /mcp.");
  const token = /^Bearer +(\S+)$/i.exec(authorization)?.[1];
  const endpoint = token === undefined ? undefined : find(hashToken(token));
  if (endpoint) return endpoint.handle(request, response);
  response.setHeader("WWW-Authenticate", "Bearer");
  refuse(response, 401, "The bearer token is missing, unknown or revoked.");
}

function refuse(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { "Content-Type": "application/json" });
  response.end(JSON.stringify({ jsonrpc: "2.0", id: null, error: { code: -32_000, message } }));
}

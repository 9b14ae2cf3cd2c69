import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { ToolSet } from "@drover/core";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { type RunningCalls, toolServer } from "./tool-server.ts";

/** A set of tools, served over Streamable HTTP to the holder of one token. */
export interface Endpoint {
  handle(request: IncomingMessage, response: ServerResponse): void;
  /** Cuts the open requests, which aborts their calls. */
  close(): void;
}

const maxRequestBodySize = 32 * 1024 * 1024;
const clientHeader = "mcp-session-id";

/** Serves `tools`. It keeps nothing between requests, so a client that vanishes leaves nothing behind. */
export function toolEndpoint(tools: ToolSet): Endpoint {
  const running: RunningCalls = new Map();
  const open = new Set<ServerResponse>();
  const handler = createMcpHandler(
    ({ requestInfo }) => toolServer(tools, running, requestInfo?.headers.get(clientHeader) ?? ""),
    // A stream has keep-alive frames, where a client would give up waiting for the headers of a plain response.
    { responseMode: "sse", maxRequestBodySize, logger: {} },
  );

  // The SDK's own adapter for `node:http` has a dependency that needs Node 22.
  const exchange = async (request: IncomingMessage, response: ServerResponse, signal: AbortSignal): Promise<void> => {
    const { method, headersDistinct } = request;
    const headers = new Headers(
      Object.entries(headersDistinct).map(([name, values = []]) => [name, values.join(", ")]),
    );
    const body = method === "POST" ? Readable.toWeb(request) : undefined;
    const answer = await handler.fetch(
      new Request("http://127.0.0.1/mcp", { method, headers, body, duplex: "half", signal }),
    );
    // A client that starts with a handshake repeats this id, which tells its request ids from another client's.
    if (!headers.has(clientHeader) && !headers.has("mcp-protocol-version")) {
      response.setHeader(clientHeader, randomUUID());
    }
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).flushHeaders();
    await pipeline(answer.body ? Readable.fromWeb(answer.body) : [], response);
  };

  return {
    handle(request, response) {
      const gone = new AbortController();
      open.add(response);
      response.once("close", () => {
        open.delete(response);
        gone.abort();
      });
      exchange(request, response, gone.signal).catch(() => response.destroy());
    },
    close() {
      for (const response of open) response.destroy();
    },
  };
}

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Host } from "@drover/backend";
import { createHandler } from "@drover/server";
import { type Client, createClient } from "@drover/server/client";
import { getRequestListener } from "@hono/node-server";
import type { Stage } from "./stage.ts";

/** Serves `host` on loopback until the measure ends, and gives a client of it. */
export async function clientOf(stage: Stage, host: Host, root: string): Promise<Client> {
  const token = randomUUID();
  const authorize = (request: Request): boolean => request.headers.get("authorization") === `Bearer ${token}`;
  const handler = createHandler(host, { authorize, roots: [root] });
  // The other measures share this process, and must keep Node's own Request and Response.
  const listener = getRequestListener(handler, { overrideGlobalObjects: false });
  const server = createServer((request, response) => void listener(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  stage.defer(async () => server.close().closeAllConnections());
  return createClient({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, token });
}

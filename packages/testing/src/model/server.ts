import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { type ChatCompletionRequest, createServer as startAimock, type Fixture } from "@copilotkit/aimock";
import { messageOf } from "@drover/core";
import { deliver } from "./deliver.ts";
import { amend, toFixture } from "./fixture.ts";
import { markBlocks, type ModelRequest } from "./request.ts";
import type { Reply } from "./steps.ts";

/** The model's decision on one call. */
export interface Decided {
  readonly request: ModelRequest;
  readonly reply: Reply;
  /** Called if the whole reply is sent. */
  readonly finishing: () => void;
}

/** What the server asks and tells. */
export interface ServerHandlers {
  decide(chat: ChatCompletionRequest, sent: Pick<ModelRequest, "body" | "headers">): Promise<Decided>;
  refused(address: string): void;
}

/**
 * Listens on a loopback port, in front of aimock. aimock reads and writes each provider's format. It shows a fixture
 * neither the raw body nor the connection, so recording and delivery happen here.
 */
export async function serve(handlers: ServerHandlers): Promise<{ url: string; close: () => Promise<void> }> {
  const fixtures: Fixture[] = [];
  const mock = await startAimock(fixtures, { host: "127.0.0.1", port: 0, logLevel: "silent", journalMaxEntries: 1 });

  let count = 0;
  async function forward(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const { url: path = "/", method, headers } = incoming;
    const body = await text(incoming);
    const id = String(++count);
    let decided: Decided | undefined;
    const marked = body === "" ? undefined : markBlocks(body);
    const fixture: Fixture = {
      match: { context: id },
      response: async (chat) => {
        decided = await handlers.decide(chat, { body, headers });
        fixture.chunkSize = decided.reply.chunkSize;
        return toFixture(decided.reply, decided.request.tools);
      },
    };
    fixtures.push(fixture);
    const response = await fetch(mock.url + path, {
      method,
      headers: { "content-type": "application/json", "x-aimock-context": id },
      body: marked,
    }).finally(() => fixtures.splice(fixtures.indexOf(fixture), 1));

    const reply = decided?.reply;
    const usage = reply && "usage" in reply ? reply.usage : undefined;
    // aimock names a wait only with a 429.
    const wait = reply && "error" in reply ? reply.retryAfterSeconds : undefined;
    if (wait !== undefined) outgoing.setHeader("retry-after", wait);
    await deliver(response, outgoing, reply ?? {}, {
      amend: (json) => amend(json, path, usage),
      finishing: () => response.ok && decided?.finishing(),
    });
  }

  const server = createServer((incoming, outgoing) => {
    // A client names the whole address only to a proxy.
    if (!incoming.url?.startsWith("/")) {
      handlers.refused(incoming.url ?? "");
      return void outgoing.writeHead(403).end();
    }
    forward(incoming, outgoing).catch((error: unknown) => {
      if (outgoing.headersSent) outgoing.destroy();
      else outgoing.writeHead(400).end(JSON.stringify({ error: { message: messageOf(error) } }));
    });
  });
  server.on("connect", (incoming, socket) => {
    handlers.refused(incoming.url ?? "");
    socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n", () => socket.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const address = server.address();
  return {
    url: `http://127.0.0.1:${typeof address === "object" ? address?.port : address}`,
    async close() {
      await Promise.all([stop(server), stop(mock.server)]);
    },
  };
}

async function stop(server: Server): Promise<void> {
  const closed = once(server.close(), "close");
  server.closeAllConnections();
  await closed;
}

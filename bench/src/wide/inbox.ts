import { openInboxes } from "@drover/mcp";
import { sqliteStore } from "@drover/store-sqlite";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { z } from "zod";
import type { Stage } from "../stage/stage.ts";
import { type Task, timed } from "./scene.ts";

const content = z.object({ content: z.tuple([z.object({ text: z.string() })]) });
const fetched = z.object({ messages: z.array(z.object({ id: z.string() })) });

/** One agent sends `size` messages over MCP, and another fetches and acknowledges them all. */
export async function exchange(stage: Stage, path: string, size: number): Promise<Task> {
  const inboxes = await openInboxes({ store: sqliteStore(path), maxMessages: size });
  stage.defer(() => inboxes.close());
  async function join(name: string): Promise<Client> {
    const { url, headers } = (await inboxes.issue(name)).server;
    const client = new Client({ name, version: "1" });
    await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
    stage.defer(() => client.close());
    return client;
  }
  const [sender, reader] = [await join("sender"), await join("reader")];

  async function deliver(): Promise<number> {
    for (let sent = 0; sent < size; sent++) {
      await sender.callTool({ name: "send_message", arguments: { to: "reader", text: "x".repeat(1000) } });
    }
    for (let received = 0; ;) {
      const answer = content.parse(await reader.callTool({ name: "fetch_messages", arguments: {} }));
      const ids = fetched.parse(JSON.parse(answer.content[0].text)).messages.map(({ id }) => id);
      if (ids.length === 0) return received;
      await reader.callTool({ name: "acknowledge_messages", arguments: { ids } });
      received += ids.length;
    }
  }
  return () => timed(deliver, (received) => received === size);
}

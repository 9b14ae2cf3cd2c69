import type { Message } from "@drover/core";
import type { Rpc } from "./rpc.ts";
import { type Item, turnPage } from "./wire.ts";

/** Reads a thread's messages from Codex's record. */
export async function readHistory(rpc: Rpc, threadId: string): Promise<Message[]> {
  const messages: Message[] = [];
  let cursor: string | null | undefined;
  do {
    const params = { threadId, cursor, sortDirection: "asc", itemsView: "full" };
    const page = await rpc.request("thread/turns/list", params, turnPage);
    for (const turn of page.data) messages.push(...turn.items.flatMap(toMessage));
    cursor = page.nextCursor;
  } while (cursor);
  return messages;
}

function toMessage(item: Item | null): Message[] {
  if (item?.type === "agentMessage") return [{ role: "assistant", text: item.text }];
  if (item?.type !== "userMessage") return [];
  return [{ role: "user", text: item.content.flatMap(({ text }) => text ?? []).join("\n") }];
}

import type { Message } from "@drover/core";
import { asWritten } from "./input.ts";
import type { Fields } from "./preset.ts";
import { textOf } from "./wire.ts";

const roles = new Map<unknown, Message["role"]>([
  ["user_message_chunk", "user"],
  ["agent_message_chunk", "assistant"],
]);

/** The messages in the updates that `session/load` replayed. */
export function toMessages(replay: readonly Fields[]): Message[] {
  const messages: { role: Message["role"]; text: string }[] = [];
  let previous: Fields | undefined;
  for (const update of replay) {
    if (update.sessionUpdate === "tool_call") previous = undefined;
    const role = roles.get(update.sessionUpdate);
    const text = textOf(update.content);
    if (!role || !text) continue;
    const last = messages.at(-1);
    if (previous && last?.role === role && previous.messageId === update.messageId) last.text += text;
    else messages.push({ role, text });
    previous = update;
  }
  return messages
    .map(({ role, text }) => ({ role, text: role === "user" ? asWritten(text) : text }))
    .filter(({ text }) => text !== "");
}

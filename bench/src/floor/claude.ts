import type { Chat } from "../routes/route.ts";
import { readUntil, startChild } from "./child.ts";
import type { Recording } from "./floor.ts";

/** The fields that are read. All but `type` and `event` are those of a result. */
export interface ClaudeMessage {
  readonly type: string;
  readonly event?: { readonly delta?: { readonly type: string } };
  readonly is_error: boolean;
  readonly result: string;
  readonly session_id: string;
}

/** One stream-json process. It sends `initialize`, which carries the settings, and does not wait for the reply. */
export function openClaude({ command, sent }: Recording): Chat {
  const args = command.args.filter((arg) => !arg.startsWith("--session-id="));
  const child = startChild<ClaudeMessage>({ ...command, args });
  child.write(sent[0]);
  const template = sent.find(({ type }) => type === "user");
  return {
    async send(text, onText) {
      const message = { role: "user", content: [{ type: "text", text }] };
      child.write({ ...template, uuid: crypto.randomUUID(), message });
      return (await readClaudeTurn(child.messages, onText)).result;
    },
    close: child.close,
  };
}

/** Reads up to the result of a turn, and throws if that is an error. */
export async function readClaudeTurn(
  messages: AsyncIterator<ClaudeMessage>,
  onText: () => void,
): Promise<ClaudeMessage> {
  const result = await readUntil(messages, ({ type, event }) => {
    if (event?.delta?.type === "text_delta") onText();
    return type === "result";
  });
  if (result.is_error) throw new Error(`the turn failed: ${result.result}`);
  return result;
}

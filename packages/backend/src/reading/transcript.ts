import type { Message, Part, SessionEvent, StoreConnection } from "@drover/core";

/** Something that was said or done. */
export interface Entry {
  readonly role: Message["role"] | "action";
  readonly text: string;
  /** Set on a steer: the turn that it joined. */
  readonly steered?: string;
}

/** The conversation as our own log has it, for an agent whose record cannot be read. */
export async function readMessages(store: StoreConnection, sessionId: string): Promise<Message[]> {
  const messages: Message[] = [];
  for await (const { role, text } of transcript(store, sessionId, 0))
    if (role !== "action") messages.push({ role, text });
  return messages;
}

/** What reached the agent, what it said and what it did, from the event after `after` on. Subagents are left out. */
export async function* transcript(store: StoreConnection, sessionId: string, after: number): AsyncGenerator<Entry> {
  const pending = new Map<string, string>();
  for (
    let page = await store.read(sessionId, after);
    page.length > 0;
    page = await store.read(sessionId, page.at(-1)!.seq)
  ) {
    for (const event of page) {
      const entry = "parentToolCallId" in event && event.parentToolCallId ? undefined : entryOf(event, pending);
      if (entry?.text) yield entry;
    }
  }
}

/** @param pending - By id, the inputs that have not reached the agent and the titles of the tools that are open. */
function entryOf(event: SessionEvent, pending: Map<string, string>): Entry | undefined {
  const take = (id: string): string => {
    const text = pending.get(id) ?? "";
    pending.delete(id);
    return text;
  };
  switch (event.type) {
    case "turn.queued":
      return void pending.set(event.turnId, textOf(event.input));
    case "steer.requested":
      return void pending.set(event.steerId, textOf(event.input));
    case "turn.started":
      return { role: "user", text: take(event.turnId) };
    case "turn.ended":
      return void take(event.turnId);
    case "steer.resolved": {
      const text = take(event.steerId);
      return event.delivery === "injected" ? { role: "user", text, steered: event.turnId } : undefined;
    }
    case "message.completed":
      return { role: "assistant", text: event.text };
    case "question.asked":
      return { role: "action", text: `Asked the user: ${event.question.text}` };
    case "question.answered":
      return { role: "action", text: `The user's answer: ${event.answer?.toString() ?? "(declined)"}` };
    case "tool.started":
      return void pending.set(
        event.toolCallId,
        [event.name, event.title, event.kind === "tool" && JSON.stringify(event.input)].filter(Boolean).join(": "),
      );
    case "tool.updated":
      return void pending.set(
        event.toolCallId,
        `${pending.get(event.toolCallId)} ${event.title ?? JSON.stringify(event.input)}`,
      );
    case "tool.completed":
      return {
        role: "action",
        text: `[${event.status}] ${take(event.toolCallId)}${event.output ? `\n${event.output}` : ""}`,
      };
    case "file.changed":
      return { role: "action", text: `File ${event.change}: ${event.path}` };
    default:
      return undefined;
  }
}

function textOf(input: readonly Part[]): string {
  return input.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
}

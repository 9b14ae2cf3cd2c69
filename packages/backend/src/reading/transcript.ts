import type { Message, Part, StoreConnection } from "@drover/core";

/** The conversation as our own log has it, for an agent whose record cannot be read. */
export async function readTranscript(store: StoreConnection, sessionId: string): Promise<Message[]> {
  const messages: Message[] = [];
  const unsent = new Map<string, readonly Part[]>();
  const settle = (id: string, wasSent: boolean): void => {
    const text = textOf(unsent.get(id) ?? []);
    if (wasSent && text) messages.push({ role: "user", text });
    unsent.delete(id);
  };
  for (
    let page = await store.read(sessionId, 0);
    page.length > 0;
    page = await store.read(sessionId, page.at(-1)!.seq)
  ) {
    for (const event of page) {
      if (event.type === "turn.queued") unsent.set(event.turnId, event.input);
      else if (event.type === "steer.requested") unsent.set(event.steerId, event.input);
      else if (event.type === "turn.started" || event.type === "turn.ended")
        settle(event.turnId, event.type === "turn.started");
      else if (event.type === "steer.resolved") settle(event.steerId, event.delivery === "injected");
      else if (event.type === "message.completed" && !event.parentToolCallId)
        messages.push({ role: "assistant", text: event.text });
    }
  }
  return messages;
}

/** The text parts of an input. */
export function textOf(input: readonly Part[]): string {
  return input.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
}

import type { Part, StoreConnection } from "@drover/core";
import { words } from "./attempt.ts";

/**
 * The request of a turn that was cut off, with its steers, for the turn that continues it. On another machine the agent
 * has no memory of that turn, and would act on a late approval without knowing the task.
 */
export async function recall(store: StoreConnection, sessionId: string, turnId: string): Promise<Part[]> {
  const span = await store.findTurn(sessionId, turnId);
  const parts: Part[] = [];
  for (let cursor = (span?.queuedSeq ?? 0) - 1; cursor < (span?.endedSeq ?? -1);) {
    const page = await store.read(sessionId, cursor);
    for (const event of page.filter((each) => each.turnId === turnId)) {
      if (event.type === "steer.requested") parts.push(words("\n\nThe user added: "), ...event.input);
      if (event.type !== "turn.queued") continue;
      const earlier = event.options.continues?.turnId;
      parts.push(
        ...(earlier ? await recall(store, sessionId, earlier) : [words("\n\nThe task was:\n\n"), ...event.input]),
      );
    }
    cursor = page.at(-1)?.seq ?? Infinity;
  }
  return parts;
}

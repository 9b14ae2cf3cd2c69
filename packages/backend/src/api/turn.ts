import { parseOptions, type SessionEvent, type TurnResult, within } from "@drover/core";
import { z } from "zod";
import type { HostParts } from "./host-parts.ts";

/** One prompt and the work that follows. Iterate it for its events, from `turn.queued` to `turn.ended`. */
export interface Turn<Output = unknown> extends AsyncIterable<SessionEvent> {
  readonly id: string;
  readonly sessionId: string;
  /** How the turn ended. A failure is a result, not a rejection. */
  readonly result: Promise<TurnResult<Output>>;
  /** Ends this turn only, as `interrupted`. Resolves once it has ended, and does nothing if it already had. */
  cancel(): Promise<void>;
  /** The result, or undefined if the turn is still going after `timeoutMs`. It never cancels. */
  wait(options?: { readonly timeoutMs?: number }): Promise<TurnResult<Output> | undefined>;
}

const waitOptionsSchema = z.strictObject({ timeoutMs: z.number().nonnegative().optional() });

/** A handle on a turn that is stored. */
export function turnHandle(host: HostParts, sessionId: string, id: string, result: Promise<TurnResult>): Turn {
  return {
    id,
    sessionId,
    result,
    async cancel() {
      const runner = host.ownership.peek(sessionId);
      const cause = { status: "interrupted", reason: "cancelled" } as const;
      if (runner?.resultOf(id)) await runner.submit({ type: "stop", turnId: id, cause });
      await result;
    },
    async wait(options = {}) {
      const { timeoutMs } = parseOptions(waitOptionsSchema, options, "wait()");
      return timeoutMs === undefined ? result : within(timeoutMs, result);
    },
    async *[Symbol.asyncIterator]() {
      const span = await host.reader.query((store) => store.findTurn(sessionId, id));
      const after = (span?.queuedSeq ?? 1) - 1;
      for await (const event of host.reader.events(sessionId, { after, follow: true }, result)) {
        if (event.turnId === id || event.type === "gap") yield event;
        if (event.turnId === id && event.type === "turn.ended") return;
      }
    },
  };
}

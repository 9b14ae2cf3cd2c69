import { parseOptions, type SessionEvent, startTimer, type TurnResult, within } from "@drover/core";
import { z } from "zod";
import { typed } from "../features/typed-output.ts";
import { type EventsOptions, eventsOptionsSchema } from "../reading/pages.ts";
import type { HostParts } from "./host-parts.ts";

/** One prompt and the work that follows. Iterate it for its events, from `turn.queued` to `turn.ended`. */
export interface Turn<Output = unknown> extends AsyncIterable<SessionEvent> {
  readonly id: string;
  readonly sessionId: string;
  /** How the turn ended. A failure is a result, not a rejection. */
  readonly result: Promise<TurnResult<Output>>;
  /** Its events, with the options of `session.events`. Iterating the turn itself is `events({ follow: true })`. */
  events(options?: EventsOptions): AsyncIterable<SessionEvent>;
  /** Ends this turn only, as `interrupted`. Resolves once it has ended, and does nothing if it already had. */
  cancel(): Promise<void>;
  /** The result, or undefined if the turn is still going after `timeoutMs`. It never cancels. */
  wait(options?: { readonly timeoutMs?: number }): Promise<TurnResult<Output> | undefined>;
}

const waitOptionsSchema = z.strictObject({ timeoutMs: z.number().nonnegative().optional() });

/**
 * A handle on a turn that is stored.
 *
 * @param here - The result from this host's runner. Without it the store is watched, once someone asks.
 */
export function turnHandle(
  { ownership, reader }: HostParts,
  sessionId: string,
  id: string,
  here = ownership.peek(sessionId)?.turns.resultOf(id),
): Turn {
  let stored: Promise<TurnResult> | undefined;
  const result = (): Promise<TurnResult> => here ?? (stored ??= reader.result(sessionId, id).then((found) => found!));

  return {
    id,
    sessionId,
    get result() {
      return result();
    },
    async cancel() {
      const isOver = here && !ownership.peek(sessionId)?.turns.resultOf(id);
      if (!isOver && !ownership.closing) await ownership.command(sessionId, "cancel", { turnId: id });
      await result();
    },
    async wait(options = {}) {
      const { timeoutMs } = parseOptions(waitOptionsSchema, options, "wait()");
      if (timeoutMs === undefined) return result();
      if (here) return within(timeoutMs, here);
      const late = new AbortController();
      return reader.result(sessionId, id, late.signal).finally(startTimer(timeoutMs, () => late.abort()));
    },
    events: (options = {}) =>
      reader.turnEvents(sessionId, id, parseOptions(eventsOptionsSchema, options, "events()"), here),
    [Symbol.asyncIterator]: () => reader.turnEvents(sessionId, id, { follow: true }, here),
  };
}

/** The same turn, with its output parsed by `schema`. */
export function typedTurn<Output>(turn: Turn, schema: z.ZodType<Output> | undefined): Turn<Output> {
  if (!schema) return turn as Turn<Output>;
  let result: Promise<TurnResult<Output>> | undefined;
  const parsed = (): Promise<TurnResult<Output>> => (result ??= turn.result.then((stored) => typed(stored, schema)));
  return {
    id: turn.id,
    sessionId: turn.sessionId,
    get result() {
      return parsed();
    },
    events: (options) => turn.events(options),
    cancel: () => turn.cancel(),
    wait: async (options) => (await turn.wait(options)) && parsed(),
    [Symbol.asyncIterator]: () => turn[Symbol.asyncIterator](),
  };
}

import { type AgentEvent, type Failure, messageOf, onAbort, type Outcome, type TurnContext } from "@drover/core";
import { driverOf, type SessionState } from "../machine/state.ts";
import type { Attempt, Prompt } from "./attempt.ts";

/** What failover needs of its session. */
export interface Relay {
  readonly state: () => SessionState;
  /** Starts that driver's agent in place of the current one. If it throws, the session stays where it was. */
  readonly handOver: (to: string, error: Failure, signal: AbortSignal) => Promise<void>;
}

/** A retry that comes sooner than this is cheaper than starting another agent. */
const patienceMs = 3000;

/** Continues a prompt that meets a rate limit or an overload on the session's next driver. Each gets one try. */
export function withFailover(attempt: Attempt, { state, handOver }: Relay): Attempt {
  const { driver, fallback = [] } = state().settings;
  const chain = [...new Set([driver, ...fallback])];
  const at = chain.indexOf(driverOf(state()));
  const others = [...chain.slice(at + 1), ...chain.slice(0, Math.max(0, at))];

  return async (prompt, context) => {
    // A native message means nothing to another agent.
    if (prompt.input.some(({ type }) => type === "native")) return attempt(prompt, context);
    for (;;) {
      const outcome = await (others.length > 0 ? impatiently(attempt, prompt, context) : attempt(prompt, context));
      if (outcome.status !== "failed" || !isBusy(outcome.error)) return outcome;
      for (let moved = false; !moved;) {
        const next = others.shift();
        if (next === undefined || context.signal.aborted) return outcome;
        try {
          await handOver(next, outcome.error, context.signal);
          moved = true;
        } catch (error) {
          context.emit({
            type: "notice",
            level: "warning",
            message: `The fallback "${next}" did not start: ${messageOf(error)}`,
          });
        }
      }
    }
  };
}

/** Calls the attempt off when the agent settles in to retry. */
async function impatiently(attempt: Attempt, prompt: Prompt, context: TurnContext): Promise<Outcome> {
  const stop = new AbortController();
  let retries = 0;
  let cause: Failure | undefined;
  const emit = (event: AgentEvent): void => {
    context.emit(event);
    if (event.type === "usage") retries = 0;
    if (event.type !== "retry" || !isBusy(event.error) || (++retries < 2 && (event.delayMs ?? 0) <= patienceMs)) return;
    cause = event.error;
    queueMicrotask(() => stop.abort());
  };
  const outcome = await attempt(prompt, { ...context, emit, signal: stop.signal }).finally(
    onAbort(context.signal, () => stop.abort()),
  );
  return cause && outcome.status === "interrupted" ? { status: "failed", error: cause } : outcome;
}

function isBusy({ code }: Failure): boolean {
  return code === "rate_limited" || code === "overloaded";
}

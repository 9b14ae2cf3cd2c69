import type { Host, Session, Turn } from "@drover/backend";
import { DroverError, type Failure, type Input, type Part, truncate, type TurnResult } from "@drover/core";
import { ApplicationFailure, Context } from "@temporalio/activity";
import { causeToContinue, continuation, dueAt } from "./continuation.ts";
import type { Cursor, TurnRequest, TurnSummary } from "./contract.ts";
import { awaitDecisions, followTurn, type Watch } from "./follow.ts";

const maxTextLength = 4000;

/**
 * Runs a turn and those that continue it. Their ids and inputs follow from the request and the log alone, so each
 * attempt walks the same chain, and runs only what no earlier one has sent.
 */
export async function runTurn(host: Host, request: TurnRequest): Promise<TurnSummary> {
  const { id, input, limits, diff, maxContinuations = 10 } = request;
  const context = Context.current();
  const signal = context.cancellationSignal;
  let cursor: Cursor = { turnId: id, seq: 0 };
  let session: Session;
  const watch: Watch = { signal, reached: (turnId, seq) => (cursor = { turnId, seq }) };

  const send = async (turnId: string, prompt: Input): Promise<Turn> => {
    session = await host.open({ ...request.session, signal });
    signal.throwIfAborted();
    return session.send(prompt, { id: turnId, limits, diff });
  };

  // On a timer, since an agent can be silent for longer than the heartbeat's timeout.
  const beatMs = Math.min(1000, (context.info.heartbeatTimeoutMs || Infinity) / 3);
  const beat = setInterval(() => context.heartbeat(cursor), beatMs);
  try {
    let turn = await send(id, input);
    const steers: Part[] = [];
    for (let count = 0; ;) {
      const ending = await followTurn(turn, watch);
      const { result } = ending;
      steers.push(...ending.steers);
      const cause = causeToContinue(result);
      if (!cause) return result.error ? fail(result.error, result) : summarize(result);

      const decided = await awaitDecisions(session!, ending, watch);
      if (decided === "withdrawn") return summarize({ ...result, status: "interrupted", reason: "cancelled" });
      if (decided) {
        turn = decided;
        continue;
      }

      if (++count > maxContinuations) {
        const message = `The turn "${id}" did not finish in ${maxContinuations} continuations. Raise maxContinuations.`;
        return fail(result.error ?? { code: "host_lost", message }, result);
      }
      const due = dueAt(ending, count);
      if (result.error && due > Date.now()) {
        throw DroverError.from({ ...result.error, retryAt: new Date(due).toISOString() });
      }
      turn = await send(`${id}~${count}`, [...continuation(cause, input), ...steers]);
    }
  } finally {
    clearInterval(beat);
  }
}

function fail({ code, message }: Pick<Failure, "message"> & { code: string }, result: TurnResult): never {
  throw ApplicationFailure.nonRetryable(truncate(message, maxTextLength), code, summarize(result));
}

function summarize({ status, reason, text, usage, denied, driver, sessionId, turnId }: TurnResult): TurnSummary {
  const answer = { text: truncate(text, maxTextLength), truncated: text.length > maxTextLength };
  return { status, reason, ...answer, usage, denied: denied.length, driver, sessionId, turnId };
}

// This runs in Temporal's sandbox, so it may import only types from the rest of Drover.
import type { Answer, Decision } from "@drover/core";
import {
  ActivityCancellationType,
  ActivityFailure,
  type ActivityOptions,
  CancellationScope,
  defineUpdate,
  isCancellation,
  proxyActivities,
  setHandler,
  TimeoutFailure,
  uuid4,
  workflowInfo,
} from "@temporalio/workflow";
import type { DroverActivities, Prompt, SessionRequest, Steered, TurnRequest, TurnSummary } from "./contract.ts";

export type { Prompt, SessionRequest, Steered, TurnSummary } from "./contract.ts";

/** How a workflow finds workers. */
export interface Routing {
  /** The queue that all workers poll. Default: the workflow's own. */
  readonly taskQueue?: string;
  /** How long a worker may miss its heartbeat, and then leave a turn untaken, before the session moves. Default: 30 s. */
  readonly workerTimeoutMs?: number;
}

/** A session, as a workflow sees it. */
export interface WorkflowSession {
  readonly id: string;
  /** Runs a turn after those sent before it, and waits for its end. Cancelling the scope interrupts it. */
  send(input: Prompt, options?: Partial<Omit<TurnRequest, "session" | "input">>): Promise<TurnSummary>;
  steer(input: Prompt): Promise<Steered>;
  decide(approvalId: string, decision: Decision): Promise<void>;
  /** Answers a question or, without an answer, declines it. */
  answer(questionId: string, answer?: Answer): Promise<void>;
  /** Has this session handle `steerUpdate`, `decideUpdate` and `answerUpdate`. One session in a workflow can. */
  handleUpdates(): void;
  /** Waits for the turns that were sent, and stops the agent. It also works in a cancelled workflow. */
  close(): Promise<void>;
}

type Update<Result, Args extends unknown[]> = ReturnType<typeof defineUpdate<Result, Args>>;

/** Adds a message to the running turn. */
export const steerUpdate: Update<Steered, [input: Prompt]> = defineUpdate("drover.steer");
/** Decides an approval. */
export const decideUpdate: Update<void, [approvalId: string, decision: Decision]> = defineUpdate("drover.decide");
/** Answers a question. */
export const answerUpdate: Update<void, [questionId: string, answer?: Answer]> = defineUpdate("drover.answer");

/** A handle on a session, which its first turn opens. Its id defaults to the workflow's. */
export function droverSession(options: Partial<SessionRequest> = {}, routing: Routing = {}): WorkflowSession {
  const { taskQueue, workerTimeoutMs = 30_000 } = routing;
  const id = options.id ?? workflowInfo().workflowId;
  const activities = (given?: ActivityOptions): DroverActivities =>
    proxyActivities<DroverActivities>({
      taskQueue,
      startToCloseTimeout: "2m",
      retry: { maximumInterval: "10s" },
      ...given,
    });
  // Any worker passes these on to the session's owner, so they never wait for a slot behind the turn that they are for.
  const anywhere = activities();
  let ownQueue: string | undefined;
  let last: Promise<unknown> = Promise.resolve();

  async function run(request: TurnRequest): Promise<TurnSummary> {
    for (;;) {
      ownQueue ??= await activities({ startToCloseTimeout: workerTimeoutMs }).droverLocate();
      try {
        return await activities({
          taskQueue: ownQueue,
          scheduleToStartTimeout: workerTimeoutMs,
          heartbeatTimeout: workerTimeoutMs,
          // Temporal demands a bound. A turn's real ones are its `limits`.
          startToCloseTimeout: "365d",
          cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
        }).droverTurn(request);
      } catch (error) {
        if (!isTimeout(error)) throw error;
        ownQueue = undefined;
      }
    }
  }

  async function interruptIfCancelled(error: unknown): Promise<never> {
    // No attempt may have been running to hear of it, and approvals can be open with no turn.
    if (isCancellation(error)) await CancellationScope.nonCancellable(() => anywhere.droverInterrupt(id));
    throw error;
  }

  const session: WorkflowSession = {
    id,
    send(input, given = {}) {
      const request = { ...given, id: given.id ?? uuid4(), session: { ...options, id }, input };
      const scope = CancellationScope.current();
      const result = last.then(async () => {
        // A turn that is cancelled while it waits has nothing to interrupt.
        if (scope.consideredCancelled) await scope.cancelRequested;
        return run(request).catch(interruptIfCancelled);
      });
      last = result.catch(() => {});
      return result;
    },
    steer: (input) =>
      activities({ retry: { maximumAttempts: 1 } })
        .droverSteer(id, input)
        .catch((error) => (isTimeout(error) ? { delivery: "unknown" } : Promise.reject(error))),
    decide: (approvalId, decision) => anywhere.droverDecide(id, approvalId, decision),
    answer: (questionId, answer) => anywhere.droverAnswer(id, questionId, answer),
    handleUpdates() {
      setHandler(steerUpdate, (input) => session.steer(input));
      setHandler(decideUpdate, (approvalId, decision) => session.decide(approvalId, decision));
      setHandler(answerUpdate, (questionId, answer) => session.answer(questionId, answer));
    },
    close: () => CancellationScope.nonCancellable(() => last.then(() => anywhere.droverClose(id))),
  };
  return session;
}

function isTimeout(error: unknown): boolean {
  return error instanceof ActivityFailure && error.cause instanceof TimeoutFailure;
}

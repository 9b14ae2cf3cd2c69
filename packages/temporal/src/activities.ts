import type { Host, Session } from "@drover/backend";
import { DroverError } from "@drover/core";
import { activityInfo } from "@temporalio/activity";
import type { DroverActivities } from "./contract.ts";
import { rethrow } from "./failures.ts";
import { runTurn } from "./run-turn.ts";

/** What `droverActivities` takes. */
export interface ActivityOptions {
  /** A host on the store that all workers share. Close it after the workers have stopped. */
  readonly host: Host;
  /** A task queue that this process alone polls, beside the shared one. It keeps a session's turns here. */
  readonly ownQueue: string;
}

/** The activities to register, on both the shared task queue and `ownQueue`. */
export function droverActivities({ host, ownQueue }: ActivityOptions): DroverActivities {
  if (!ownQueue) throw new DroverError("invalid_options", "droverActivities() needs ownQueue, a task queue's name.");

  const failed = (error: unknown): never => rethrow(error, host);
  const using = <Value>(id: string, work: (session: Session) => Promise<Value>): Promise<Value> =>
    host.session(id).then(work).catch(failed);

  /** A session that was never opened has nothing to stop. */
  const stop = (id: string, how: "interrupt" | "close"): Promise<void> =>
    host
      .session(id)
      .then((session) => session[how]())
      .catch((error) =>
        error instanceof DroverError && error.code === "session_not_found" ? undefined : failed(error),
      );

  return {
    droverLocate: async () => ownQueue,
    droverTurn: (request) => runTurn(host, request).catch(failed),
    droverSteer: (id, input) =>
      using(id, async (session) => {
        const { delivery, turn } = await session.steer(input);
        return { delivery, turnId: turn?.id };
      }),
    droverDecide: (id, approvalId, decision) =>
      using(id, async (session) => {
        if (!wasSettled(approvalId, await session.approvals())) await session.decide(approvalId, decision);
      }),
    droverAnswer: (id, questionId, answer) =>
      using(id, async (session) => {
        if (!wasSettled(questionId, await session.questions())) await session.answer(questionId, answer);
      }),
    droverInterrupt: (id) => stop(id, "interrupt"),
    droverClose: (id) => stop(id, "close"),
  };
}

/** An earlier attempt may have done the job and died before it could say so. */
function wasSettled(id: string, open: readonly { readonly id: string }[]): boolean {
  return activityInfo().attempt > 1 && !open.some((request) => request.id === id);
}

import { type Outcome, type Part, toFailure, type TurnContext, type TurnOptions } from "@drover/core";
import type { AgentLink } from "./agent-link.ts";
import type { ApprovalDesk } from "./approval-desk.ts";
import type { Controls } from "./controls.ts";
import type { Steering } from "./steering.ts";
import { TurnClock } from "./turn-clock.ts";

/** A turn to run. It has no input if the agent began it. */
export interface TurnJob {
  readonly turnId: string;
  readonly input?: readonly Part[];
  readonly options: TurnOptions;
  readonly steering: Steering;
  readonly cancel: AbortController;
}

/** The parts of a session that a turn works with. */
export interface TurnServices {
  readonly session: Controls;
  readonly link: AgentLink;
  readonly desk: ApprovalDesk;
}

/** Runs one turn on the agent, under its time limits. It never rejects. */
export async function runTurn(job: TurnJob, { session, link, desk }: TurnServices): Promise<Outcome> {
  const { turnId, input, cancel, steering } = job;
  const { limits, keepAliveMs } = session.state().settings;
  const clock = new TurnClock([limits, job.options.limits], (error) => {
    session.dispatch({ type: "stop", turnId, cause: { status: "failed", error } });
    cancel.abort();
  });
  const context: TurnContext = {
    signal: cancel.signal,
    emit: (event) => {
      // Noise is not progress.
      if (event.type !== "notice" && event.type !== "raw") clock.touch();
      session.report(event, turnId);
    },
    approve: (action, withdrawn) => clock.pausedFor(desk.ask(action, withdrawn, turnId)),
  };

  try {
    if (!input) return await link.adopt(context, steering);
    await clock.pausedFor(link.ready(cancel.signal));
    return await link.prompt(input, context, steering);
  } catch (error) {
    return { status: "failed", error: toFailure(error, "agent_exited") };
  } finally {
    clock.stop();
    await steering.close();
    if (keepAliveMs === 0) await link.release();
  }
}

/** Ends a turn that is still waiting at its deadline. Returns a function that stops watching. */
export function watchDeadline({ turnId, options }: TurnJob, session: Controls): () => void {
  const deadlines = [session.state().settings.limits, options.limits].map((set) => ({ deadline: set?.deadline }));
  const clock = new TurnClock(deadlines, (error) =>
    queueMicrotask(() => session.dispatch({ type: "stop", turnId, cause: { status: "failed", error } })),
  );
  return () => clock.stop();
}

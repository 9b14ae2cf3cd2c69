import { type Limits, type Outcome, type Part, toFailure, type TurnContext } from "@drover/core";
import type { AgentLink } from "./agent-link.ts";
import type { ApprovalDesk } from "./approval-desk.ts";
import type { Controls } from "./controls.ts";
import { TurnClock } from "./turn-clock.ts";

/** A turn to run. It has no input if the agent began it. */
export interface TurnJob {
  readonly turnId: string;
  readonly input?: readonly Part[];
  readonly limits?: Limits;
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
  const { turnId, input, cancel } = job;
  const { limits, keepAliveMs } = session.state().settings;
  const clock = new TurnClock([limits, job.limits], (error) => {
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
    if (!input) return await link.adopt(context);
    await clock.pausedFor(link.ready(cancel.signal));
    return await link.prompt(input, context);
  } catch (error) {
    return { status: "failed", error: toFailure(error, "agent_exited") };
  } finally {
    clock.stop();
    if (keepAliveMs === 0) await link.release();
  }
}

/** Ends a turn that is still waiting at its deadline. Returns a function that stops watching. */
export function watchDeadline({ turnId, limits }: Pick<TurnJob, "turnId" | "limits">, session: Controls): () => void {
  const deadlines = [session.state().settings.limits, limits].map((set) => ({ deadline: set?.deadline }));
  const clock = new TurnClock(deadlines, (error) =>
    queueMicrotask(() => session.dispatch({ type: "stop", turnId, cause: { status: "failed", error } })),
  );
  return () => clock.stop();
}

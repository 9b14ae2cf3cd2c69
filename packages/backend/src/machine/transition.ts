import { isDeepStrictEqual } from "node:util";
import type { AgentEvent, ApprovalRequest, Decision, Limits, Outcome, Part, SessionSettings } from "@drover/core";
import { ask, resolveApproval, withdrawApprovals } from "./approval-rules.ts";
import { type Machine, Step, type Stop } from "./step.ts";
import { endRunning, endWaiting, enqueue, report, start, stop } from "./turn-rules.ts";

/** Everything that can happen to a session. What belongs to a turn names it, so that a late one is recognisable. */
export type Stimulus = Readonly<
  | { type: "open"; settings: SessionSettings }
  | { type: "send"; turnId: string; input: readonly Part[]; limits?: Limits }
  | { type: "agent-turn"; turnId: string }
  | { type: "report"; turnId?: string; event: AgentEvent }
  | { type: "ask"; turnId?: string; request: ApprovalRequest }
  | { type: "decide"; approvalId: string; decision: Decision | "withdrawn" }
  | { type: "stop"; turnId: string; cause: Stop }
  | { type: "interrupt" }
  | { type: "finished"; turnId: string; outcome: Outcome }
  | { type: "close" }
  /** The agent's processes are gone, and the owner is about to leave. */
  | { type: "released" }
>;

/**
 * Gives the next machine, the events to store and the effects to run. It is pure: no clock, no I/O, no randomness.
 * A stimulus that must be refused throws a `DroverError`, and nothing changes.
 */
export function transition(machine: Machine, stimulus: Stimulus, at: string): Step {
  const step = new Step(machine, at);
  apply(step, stimulus);
  advance(step);
  return step;
}

function apply(step: Step, stimulus: Stimulus): void {
  switch (stimulus.type) {
    case "open":
      if (step.session.phase !== "closed" && isDeepStrictEqual(stimulus.settings, step.session.settings)) return;
      return step.record({ type: "session.opened", settings: stimulus.settings });
    case "send":
      return enqueue(step, stimulus);
    case "agent-turn":
      if (step.session.phase !== "idle" || step.closing) return;
      step.record({ type: "turn.queued", turnId: stimulus.turnId, origin: "agent", input: [] });
      return start(step, stimulus.turnId, "agent");
    case "report":
      return report(step, stimulus.event, stimulus.turnId);
    case "ask":
      return ask(step, stimulus.request, stimulus.turnId);
    case "decide":
      return resolveApproval(step, stimulus.approvalId, stimulus.decision);
    case "stop":
      return stop(step, stimulus.turnId, stimulus.cause);
    case "interrupt":
      if (step.session.turn) stop(step, step.session.turn.id, { status: "interrupted", reason: "cancelled" });
      return endWaiting(step, "preceding_turn");
    case "finished":
      if (step.session.turn?.id === stimulus.turnId) endRunning(step, stimulus.outcome);
      return;
    case "close":
      step.closing = true;
      if (step.session.turn) stop(step, step.session.turn.id, { status: "interrupted", reason: "closed" });
      return endWaiting(step, "closed");
    case "released":
      withdrawApprovals(step, () => true);
      if (step.closing && step.session.phase === "idle") step.record({ type: "session.closed" });
      return;
  }
}

/** Once no turn is running, the session retires or starts the next one. */
function advance(step: Step): void {
  const { phase, queue } = step.session;
  if (phase === "running") return;
  if (step.closing) step.effects.push({ type: "retire" });
  else if (queue[0] !== undefined) start(step, queue[0], "user");
}

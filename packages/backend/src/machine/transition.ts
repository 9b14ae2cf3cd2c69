import { isDeepStrictEqual } from "node:util";
import type { AgentEvent, Diff, Failure, Outcome, Part, SessionSettings, TurnOptions } from "@drover/core";
import {
  ask,
  decide,
  expireApprovals,
  type Inquiry,
  resolveApproval,
  type Verdict,
  withdrawApprovals,
} from "./approval-rules.ts";
import { steer, steered } from "./steer-rules.ts";
import { type Machine, Step, type Stop } from "./step.ts";
import { accept, admit, endRunning, endWaiting, handOff, report, start, stop, stopAll } from "./turn-rules.ts";

/** Everything that can happen to a session. What belongs to a turn names it, so that a late one is recognisable. */
export type Stimulus = Readonly<FromCaller | FromAgent | FromRunner>;

type FromCaller =
  | { type: "open"; settings: SessionSettings }
  | { type: "send"; turnId: string; input: readonly Part[]; options: TurnOptions; cancelled?: boolean }
  | { type: "steer"; steerId: string; input: readonly Part[] }
  /** `turnId` names the turn that tells the agent, if one is needed. */
  | { type: "decide"; approvalId: string; of: "approval" | "question"; verdict: Verdict; turnId: string }
  | { type: "handoff"; to: string; error?: Failure }
  | { type: "stop"; turnId: string; cause: Stop }
  | { type: "interrupt" }
  | { type: "close"; by: "session" | "host" };

type FromAgent =
  | { type: "agent-turn"; turnId: string }
  | { type: "report"; turnId?: string; event: AgentEvent }
  | { type: "ask"; turnId?: string; inquiry: Inquiry }
  | { type: "steered"; steerId: string; outcome: "injected" | "rejected" | "unknown"; input: readonly Part[] }
  | { type: "finished"; turnId: string; outcome: Outcome; diff?: Diff };

type FromRunner =
  /** The handler has answered, or the agent has stopped waiting. */
  | { type: "resolve"; approvalId: string; verdict: Verdict | "withdrawn" }
  | { type: "baseline"; turnId: string; baseline: string }
  | { type: "spare"; spareId: string }
  /** Time has passed. */
  | { type: "tick" }
  /** This owner has just arrived, and the last one's processes are gone. */
  | { type: "recover" }
  /** The agent's processes are gone, and this owner is about to leave. */
  | { type: "released" };

/**
 * Gives the next machine, the events to store and the effects to run. It is pure: no clock, no I/O, no randomness.
 * A stimulus that must be refused throws a `DroverError`, and nothing changes.
 */
export function transition(machine: Machine, stimulus: Stimulus, at: string): Step {
  const step = new Step(machine, at);
  expireApprovals(step);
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
      admit(step);
      accept(step, stimulus);
      return stimulus.cancelled
        ? stop(step, stimulus.turnId, { status: "interrupted", reason: "cancelled" })
        : undefined;
    case "steer":
      return steer(step, stimulus.steerId, stimulus.input);
    case "decide": {
      const next = decide(step, stimulus.approvalId, stimulus.of, stimulus.verdict);
      return next && apply(step, { type: "send", turnId: stimulus.turnId, ...next });
    }
    case "handoff":
      if (!step.session.turn) admit(step);
      return handOff(step, stimulus.to, stimulus.error);
    case "stop":
      return stop(step, stimulus.turnId, stimulus.cause);
    case "interrupt":
      withdrawApprovals(step, ({ parked }) => parked !== undefined);
      return stopAll(step, "cancelled", "preceding_turn");
    case "close":
      step.closing ??= stimulus.by;
      return stopAll(step, "closed", "closed");

    case "agent-turn":
      if (step.session.phase !== "idle" || step.closing) return;
      step.record({ type: "turn.queued", turnId: stimulus.turnId, origin: "agent", input: [], options: {} });
      return start(step, stimulus.turnId, "agent");
    case "report":
      return report(step, stimulus.event, stimulus.turnId);
    case "ask":
      return ask(step, stimulus.inquiry, stimulus.turnId);
    case "steered":
      return steered(step, stimulus.steerId, stimulus.outcome, stimulus.input);
    case "finished":
      if (step.session.turn?.id === stimulus.turnId)
        endRunning(step, stimulus.outcome, step.keepsApprovals, stimulus.diff);
      return;

    case "resolve": {
      const isParked = step.session.approvals.some(
        ({ request, parked }) => parked && request.id === stimulus.approvalId,
      );
      if (!isParked && !step.keepsApprovals) resolveApproval(step, stimulus.approvalId, stimulus.verdict);
      return;
    }
    case "baseline":
      return step.record({ ...stimulus, type: "turn.baseline" });
    case "spare":
      return step.record({ ...stimulus, type: "session.spare" });
    case "tick":
      return;
    case "recover":
      return recover(step);
    case "released":
      for (const { id } of step.session.steers) steered(step, id, "unknown");
      withdrawApprovals(step, ({ parked }) => !parked || step.closing === "session");
      // Said again after a withdrawal, since followers take it as the end of the log.
      if (step.closing && (step.session.phase === "idle" || step.events.length > 0))
        step.record({ type: "session.closed" });
      return;
  }
}

/** Closes what a dead owner left open. Its work may have had effects, so none of it is run again. */
function recover(step: Step): void {
  for (const { id } of step.session.steers) steered(step, id, "unknown");
  if (step.session.turn) step.stopping = { status: "interrupted", reason: "host_lost" };
  endRunning(step, { status: "interrupted" }, true);
  endWaiting(step, "host_lost");
  withdrawApprovals(step, ({ parked }) => !parked);
}

/** Once no turn is running, the session retires or starts the next one. */
function advance(step: Step): void {
  const { phase, queue } = step.session;
  if (phase === "running") return;
  if (step.closing) step.effects.push({ type: "retire" });
  else if (queue[0]) start(step, queue[0].id, "user");
}

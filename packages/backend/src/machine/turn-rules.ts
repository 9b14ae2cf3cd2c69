import {
  type AgentEvent,
  type Diff,
  DroverError,
  type EventOf,
  type Failure,
  type InterruptReason,
  type Outcome,
  type TurnResult,
} from "@drover/core";
import { withdrawApprovals } from "./approval-rules.ts";
import { isCostPartial, overBudget, priced, unmetered } from "./budget.ts";
import { driverOf } from "./state.ts";
import type { Step, Stop } from "./step.ts";

/** How many turns may wait behind the running one. */
export const maxWaitingTurns = 64;

/** Throws unless the session can take more input. A closed session opens again. */
export function admit(step: Step): void {
  const { id, queue, steers, phase, settings } = step.session;
  if (step.closing) throw new DroverError("session_busy", `Session "${id}" is closing. Open it again to go on.`);
  if (queue.length + steers.length >= maxWaitingTurns) {
    throw new DroverError(
      "queue_full",
      `Session "${id}" has ${maxWaitingTurns} turns waiting. Send again when one ends.`,
    );
  }
  if (phase === "closed") step.record({ type: "session.opened", settings });
}

/** Queues a turn. */
export function accept(step: Step, turn: Pick<EventOf<"turn.queued">, "turnId" | "input" | "options">): void {
  const { turnId, input, options } = turn;
  step.record({ type: "turn.queued", turnId, origin: "user", input, options });
}

/** Makes a waiting turn the running one. */
export function start(step: Step, turnId: string, origin: "user" | "agent"): void {
  step.record({ type: "turn.started", turnId, origin });
  step.effects.push({ type: "run", turnId });
  holdBudget(step, true);
}

/** Records what the agent reported. What comes too late for its turn is kept, as an event of no turn. */
export function report(step: Step, event: AgentEvent, turnId: string | undefined): void {
  const { turn, phase } = step.session;
  if (phase === "closed") return;
  const followsUp = event.type.startsWith("tool.") && event.type !== "tool.started" && "toolCallId" in event;
  const belongs = turn && turn.id === turnId && (!followsUp || turn.tools.some(({ id }) => id === event.toolCallId));
  const body = priced(step.session, event);
  step.record(belongs ? { turnId, ...body } : body);
  if (event.type === "usage") holdBudget(step, false);
}

/** Gives the conversation to another driver. What the last one left open in the running turn is closed. */
export function handOff(step: Step, to: string, error?: Failure): void {
  const { turn } = step.session;
  closeOpenWork(step, false);
  step.record({
    type: "session.handoff",
    ...(turn && { turnId: turn.id }),
    from: driverOf(step.session),
    to,
    ...(error && { error }),
  });
}

/** Ends a waiting turn, or asks the running one to stop. The first cause stands. */
export function stop(step: Step, turnId: string, cause: Stop): void {
  if (step.session.queue.some(({ id }) => id === turnId)) {
    end(step, turnId, { ...cause, text: "", denied: [] });
  } else if (step.session.turn?.id === turnId && !step.stopping) {
    step.stopping = cause;
    step.effects.push({ type: "abort", turnId });
  }
}

/** Stops the running turn and ends the waiting ones, each for its reason. */
export function stopAll(step: Step, running: InterruptReason, waiting: InterruptReason): void {
  if (step.session.turn) stop(step, step.session.turn.id, { status: "interrupted", reason: running });
  endWaiting(step, waiting);
}

/** Ends every waiting turn. Their input stays in the log. */
export function endWaiting(step: Step, reason: InterruptReason): void {
  for (const { id } of step.session.queue) stop(step, id, { status: "interrupted", reason });
}

/** Closes whatever the running turn left open, and ends it. */
export function endRunning(step: Step, outcome: Outcome, keepApprovals: boolean, diff?: Diff): void {
  const { turn } = step.session;
  if (!turn) return;
  closeOpenWork(step, keepApprovals);

  const blind = outcome.status === "completed" && unmetered(step.session);
  const own = outcome.status === "interrupted" ? { ...outcome, reason: "cancelled" as const } : outcome;
  const ending = step.stopping ?? (blind ? { status: "failed" as const, error: blind } : own);
  const text = outcome.status === "completed" ? outcome.text : turn.said.map((block) => block.text).join("\n\n");
  const { costUsd: _, ...tokens } = turn.usage ?? {};
  step.stopping = undefined;
  end(step, turn.id, {
    ...ending,
    text,
    ...(diff && { diff }),
    ...(turn.usage && { usage: isCostPartial(turn) ? tokens : turn.usage }),
    denied: turn.denied,
  });
  if (ending.status === "failed") endWaiting(step, "preceding_turn");
}

function closeOpenWork(step: Step, keepApprovals: boolean): void {
  const { turn } = step.session;
  if (!turn) return;
  if (!keepApprovals) withdrawApprovals(step, ({ turnId }) => turnId === turn.id);
  for (const { id: toolCallId, parentToolCallId } of turn.tools.toReversed()) {
    const parent = parentToolCallId && { parentToolCallId };
    step.record({ type: "tool.completed", turnId: turn.id, toolCallId, status: "interrupted", ...parent });
  }
}

function holdBudget(step: Step, starting: boolean): void {
  const error = overBudget(step.session, starting);
  if (error && step.session.turn) stop(step, step.session.turn.id, { status: "failed", error });
}

function end(step: Step, turnId: string, ending: Omit<TurnResult, "driver" | "sessionId" | "turnId">): void {
  const result = { ...ending, driver: driverOf(step.session), sessionId: step.session.id, turnId };
  step.record({ type: "turn.ended", turnId, result });
  step.effects.push({ type: "settle", result });
}

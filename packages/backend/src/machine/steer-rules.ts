import type { Part } from "@drover/core";
import type { Step } from "./step.ts";
import { accept, admit, stop } from "./turn-rules.ts";

/** Records a steer before it is sent, so that it is never sent twice. With no turn to join, it is queued at once. */
export function steer(step: Step, steerId: string, input: readonly Part[]): void {
  admit(step);
  const turnId = step.stopping ? undefined : step.session.turn?.id;
  step.record({ type: "steer.requested", ...(turnId && { turnId }), steerId, input });
  if (turnId === undefined) steered(step, steerId, "rejected", input);
  else step.effects.push({ type: "steer", turnId, steerId, input });
}

/** Records what became of a steer. One that provably did not arrive becomes a turn. */
export function steered(
  step: Step,
  steerId: string,
  outcome: "injected" | "rejected" | "unknown",
  input: readonly Part[] = [],
): void {
  const { steers, turn, lastStatus } = step.session;
  const pending = steers.find(({ id }) => id === steerId);
  if (!pending) return;
  const inTurn = turn !== undefined && turn.id === pending.turnId;
  const delivery = outcome === "rejected" ? "queued" : outcome;
  step.record({ type: "steer.resolved", ...(inTurn && { turnId: turn.id }), steerId, delivery });
  if (delivery !== "queued") return;

  accept(step, { turnId: steerId, input, options: {} });
  // It was sent before whatever stopped its turn, so it ends as the turns that were waiting did.
  const overtaken = inTurn ? step.stopping !== undefined : pending.turnId !== undefined && lastStatus !== "completed";
  if (step.closing || overtaken) {
    stop(step, steerId, { status: "interrupted", reason: step.closing ? "closed" : "preceding_turn" });
  }
}

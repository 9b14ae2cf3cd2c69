import type { ApprovalRequest, Decision } from "@drover/core";
import type { PendingApproval } from "./state.ts";
import type { Step } from "./step.ts";

/** Records a request and has it decided. One from a turn that is stopping or over is refused unseen. */
export function ask(step: Step, request: ApprovalRequest, turnId: string | undefined): void {
  const stale = turnId !== undefined && (step.session.turn?.id !== turnId || step.stopping !== undefined);
  if (stale || step.closing || step.session.phase === "closed") {
    step.effects.push({ type: "answer", approvalId: request.id, decision: "deny" });
    return;
  }
  step.record({ type: "approval.requested", ...(turnId && { turnId }), request });
  step.effects.push({ type: "consult", request, turnId });
}

/** Closes a request, once. A grant that comes after we asked the turn to stop is void. */
export function resolveApproval(step: Step, approvalId: string, given: Decision | "withdrawn"): void {
  const pending = step.session.approvals.find(({ request }) => request.id === approvalId);
  if (!pending) return;
  const { turnId } = pending;
  const decision = step.stopping && given === "allow" && turnId !== undefined ? "withdrawn" : given;
  step.record({ type: "approval.resolved", ...(turnId && { turnId }), approvalId, decision });
  step.effects.push({ type: "answer", approvalId, decision: decision === "allow" ? "allow" : "deny" });
}

/** Closes the requests that no agent is waiting for any more. */
export function withdrawApprovals(step: Step, chosen: (pending: PendingApproval) => boolean): void {
  for (const { request } of step.session.approvals.filter(chosen)) resolveApproval(step, request.id, "withdrawn");
}

import { type ApprovalRequest, type Decision, DroverError } from "@drover/core";
import { continuation, isSameAction } from "./continuation.ts";
import type { PendingApproval } from "./state.ts";
import type { Step } from "./step.ts";

/** Records a request and has it decided. One from a turn that is stopping or over is refused unseen. */
export function ask(step: Step, asked: ApprovalRequest, turnId: string | undefined): void {
  const { turn, phase, settings } = step.session;
  const stale = turnId !== undefined && (turn?.id !== turnId || step.stopping !== undefined);
  if (stale || step.closing || phase === "closed") {
    step.effects.push({ type: "answer", approvalId: asked.id, decision: "deny" });
    return;
  }

  const own = turnId === undefined ? undefined : turn;
  const waitMs = Math.min(...[settings, own?.options].map((set) => set?.limits?.approvalTimeoutMs ?? Infinity));
  const request =
    waitMs < Infinity ? { ...asked, expiresAt: new Date(Date.parse(step.at) + waitMs).toISOString() } : asked;
  step.record({ type: "approval.requested", ...(turnId && { turnId }), request });
  if (own?.grant && isSameAction(own.grant, request)) resolveApproval(step, request.id, "allow");
  else step.effects.push({ type: "consult", request, turnId });
}

/**
 * Applies a person's decision. If the turn that asked was cut off, gives the new turn that tells the agent, for the
 * caller to queue.
 */
export function decide(
  step: Step,
  approvalId: string,
  decision: Decision,
): ReturnType<typeof continuation> | undefined {
  const pending = step.session.approvals.find(({ request }) => request.id === approvalId);
  if (!pending) {
    const cause = "It was decided, withdrawn or has expired";
    throw new DroverError(
      "invalid_options",
      `Session "${step.session.id}" has no open approval "${approvalId}". ${cause}.`,
    );
  }
  resolveApproval(step, approvalId, decision);
  return pending.parked && continuation(pending.request, decision, pending.parked);
}

/** Closes a request, once. A grant that comes after we asked its turn to stop is void. */
export function resolveApproval(step: Step, approvalId: string, given: Decision | "withdrawn" | "expired"): void {
  const pending = step.session.approvals.find(({ request }) => request.id === approvalId);
  if (!pending) return;
  const { turnId } = pending;
  const late = step.stopping && given === "allow" && turnId !== undefined;
  const outcome =
    given === "expired" ? ({ decision: "deny", expired: true } as const) : { decision: late ? "withdrawn" : given };
  step.record({ type: "approval.resolved", ...(turnId && { turnId }), approvalId, ...outcome });
  step.effects.push({ type: "answer", approvalId, decision: outcome.decision === "allow" ? "allow" : "deny" });
}

/** Closes the requests that no agent is waiting for any more. */
export function withdrawApprovals(step: Step, chosen: (pending: PendingApproval) => boolean): void {
  for (const { request } of step.session.approvals.filter(chosen)) resolveApproval(step, request.id, "withdrawn");
}

/** Denies the requests whose time is up. */
export function expireApprovals(step: Step): void {
  for (const { request } of step.session.approvals) {
    if (request.expiresAt !== undefined && request.expiresAt <= step.at) resolveApproval(step, request.id, "expired");
  }
}

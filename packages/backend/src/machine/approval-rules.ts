import { type Answer, type ApprovalRequest, type Decision, DroverError, type Question } from "@drover/core";
import { continuation, isSameAction } from "./continuation.ts";
import type { PendingApproval } from "./state.ts";
import type { Step } from "./step.ts";

// A question waits, expires and survives a crash as an approval does, so these rules serve both.

/** What a person says: a decision on an approval, or an answer to a question, which `deny` declines. */
export type Verdict = Decision | { readonly answer: Answer };

/** Something that the agent waits for. */
export type Inquiry = { readonly request: ApprovalRequest } | { readonly question: Question };

/** Records an inquiry and has it answered. One from a turn that is stopping or over is refused unseen. */
export function ask(step: Step, asked: Inquiry, turnId: string | undefined): void {
  const { turn, phase, settings } = step.session;
  const { id } = "request" in asked ? asked.request : asked.question;
  const stale = turnId !== undefined && (turn?.id !== turnId || step.stopping !== undefined);
  if (stale || step.closing || phase === "closed") {
    step.effects.push({ type: "answer", approvalId: id, verdict: "deny" });
    return;
  }

  const own = turnId === undefined ? undefined : turn;
  const waitMs = Math.min(...[settings, own?.options].map((set) => set?.limits?.approvalTimeoutMs ?? Infinity));
  const expiry = waitMs < Infinity && { expiresAt: new Date(Date.parse(step.at) + waitMs).toISOString() };
  if ("question" in asked) {
    step.record({ type: "question.asked", ...(turnId && { turnId }), question: { ...asked.question, ...expiry } });
  } else {
    step.record({ type: "approval.requested", ...(turnId && { turnId }), request: { ...asked.request, ...expiry } });
    if (own?.grant && isSameAction(own.grant, asked.request))
      return resolveApproval(step, id, "allow", { repeated: true });
  }
  step.effects.push({ type: "consult", approvalId: id });
}

/**
 * Applies a person's verdict. If the turn that asked was cut off, gives the new turn that tells the agent, for the
 * caller to queue.
 */
export function decide(
  step: Step,
  id: string,
  of: "approval" | "question",
  verdict: Verdict,
): ReturnType<typeof continuation> | undefined {
  const pending = step.session.approvals.find(({ request }) => request.id === id);
  if (!pending || (pending.question !== undefined) !== (of === "question")) {
    const cause = "It was decided, withdrawn or has expired";
    throw new DroverError("invalid_options", `Session "${step.session.id}" has no open ${of} "${id}". ${cause}.`);
  }
  if (typeof verdict === "object" && [verdict.answer].flat().length > 1 && !pending.question?.multiple) {
    throw new DroverError("invalid_options", `The question "${id}" takes one answer.`);
  }
  resolveApproval(step, id, verdict);
  return pending.parked && continuation(pending, verdict, pending.parked);
}

/** Closes an inquiry, once. A grant that comes after we asked its turn to stop is void. */
export function resolveApproval(
  step: Step,
  id: string,
  given: Verdict | "withdrawn" | "expired",
  mark?: { repeated: true },
): void {
  const pending = step.session.approvals.find(({ request }) => request.id === id);
  if (!pending) return;
  const { turnId, question } = pending;
  const common = { ...(turnId && { turnId }), ...(given === "expired" && { expired: true as const }) };
  const isVoid = given === "withdrawn" || (step.stopping !== undefined && turnId !== undefined && given === "allow");
  const verdict = isVoid || given === "expired" ? "deny" : given;
  if (question) {
    step.record({ type: "question.answered", ...common, questionId: id, ...(typeof verdict === "object" && verdict) });
  } else {
    const decision = isVoid ? "withdrawn" : verdict === "allow" ? "allow" : "deny";
    step.record({ type: "approval.resolved", ...common, approvalId: id, decision, ...mark });
  }
  step.effects.push({ type: "answer", approvalId: id, verdict });
}

/** Closes the inquiries that no agent is waiting for any more. */
export function withdrawApprovals(step: Step, chosen: (pending: PendingApproval) => boolean): void {
  for (const { request } of step.session.approvals.filter(chosen)) resolveApproval(step, request.id, "withdrawn");
}

/** Refuses the inquiries whose time is up. */
export function expireApprovals(step: Step): void {
  for (const { request } of step.session.approvals) {
    if (request.expiresAt !== undefined && request.expiresAt <= step.at) resolveApproval(step, request.id, "expired");
  }
}

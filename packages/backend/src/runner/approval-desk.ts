import { randomUUID } from "node:crypto";
import { inspect } from "node:util";
import {
  type Action,
  type Answer,
  type Decision,
  deferred,
  messageOf,
  onAbort,
  type Question,
  startTimer,
} from "@drover/core";
import { z } from "zod";
import { accessCovers } from "../access-policy.ts";
import type { HandlerContext, HostConfig } from "../api/host-options.ts";
import type { Inquiry, Verdict } from "../machine/approval-rules.ts";
import type { PendingApproval } from "../machine/state.ts";
import type { Controls } from "./controls.ts";

/** Checks an `Answer`. */
export const answerSchema = z.union(
  [z.string().min(1), z.array(z.string().min(1)).min(1)],
  "expected a text, or a list of them",
);

const approveReply = z.enum(["allow", "deny", "wait"]);
const answerReply = z.union([
  z.object({ answer: answerSchema }),
  z.literal("wait"),
  z.literal("decline").transform(() => "deny" as const),
]);

/** Carries an agent's requests and questions to the host's handlers, and the stored verdicts back. */
export class ApprovalDesk {
  readonly #session: Controls;
  readonly #handlers: Pick<HostConfig, "approve" | "answer">;
  readonly #open = new Map<string, { answer: (verdict: Verdict) => void; over: AbortController }>();
  #expiry?: { readonly at: string; readonly cancel: () => void };
  #closed = false;

  constructor(session: Controls, handlers: Pick<HostConfig, "approve" | "answer">) {
    this.#session = session;
    this.#handlers = handlers;
  }

  /** Grants what the session's access covers, and asks about the rest. */
  async approve(action: Action, withdrawn?: AbortSignal, turnId?: string): Promise<Decision> {
    if (await accessCovers(this.#session.state().settings, action)) return withdrawn?.aborted ? "deny" : "allow";
    return this.ask(action, withdrawn, turnId);
  }

  /** Asks, whatever the session's access. */
  async ask(action: Action, withdrawn?: AbortSignal, turnId?: string): Promise<Decision> {
    const id = randomUUID();
    return (await this.#inquire(id, { request: { id, ...action } }, withdrawn, turnId)) === "allow" ? "allow" : "deny";
  }

  async question(
    question: Omit<Question, "id">,
    withdrawn?: AbortSignal,
    turnId?: string,
  ): Promise<Answer | undefined> {
    const id = randomUUID();
    const verdict = await this.#inquire(id, { question: { id, ...question } }, withdrawn, turnId);
    return typeof verdict === "object" ? verdict.answer : undefined;
  }

  /** Puts a stored inquiry to its handler. A handler that fails refuses it. */
  async consult(approvalId: string): Promise<void> {
    const signal = this.#open.get(approvalId)?.over.signal;
    const { id: sessionId, approvals } = this.#session.state();
    const pending = approvals.find(({ request }) => request.id === approvalId);
    if (!signal || !pending) return;
    const verdict = await this.#handle(structuredClone(pending), { sessionId, turnId: pending.turnId, signal }).catch(
      (error: unknown) => {
        const message = `The ${pending.question ? "answer" : "approve"} handler failed, which means no: ${messageOf(error)}`;
        if (!signal.aborted) this.#session.report({ type: "notice", level: "warning", message }, pending.turnId);
        return "deny" as const;
      },
    );
    if (verdict !== "wait") this.#session.dispatch({ type: "resolve", approvalId, verdict });
  }

  /** Gives the agent its answer, and tells a handler that is still deciding to stop. */
  answer(approvalId: string, verdict: Verdict): void {
    const open = this.#open.get(approvalId);
    this.#open.delete(approvalId);
    open?.answer(verdict);
    open?.over.abort();
  }

  /** Keeps one timer for the request that expires first. Call it after each change. */
  watchExpiry(): void {
    const [at] = this.#session
      .state()
      .approvals.flatMap(({ request }) => request.expiresAt ?? [])
      .sort();
    if (at === this.#expiry?.at || this.#closed) return;
    this.#expiry?.cancel();
    const tick = (): void => {
      this.#expiry = undefined;
      this.#session.dispatch({ type: "tick" });
    };
    this.#expiry = at === undefined ? undefined : { at, cancel: startTimer(Date.parse(at) - Date.now(), tick) };
  }

  /** The agent has gone. What is still open is no longer this host's to decide. */
  close(): void {
    this.#closed = true;
    this.#expiry?.cancel();
    for (const approvalId of this.#open.keys()) this.answer(approvalId, "deny");
  }

  #inquire(id: string, inquiry: Inquiry, withdrawn?: AbortSignal, turnId?: string): Promise<Verdict> {
    const { promise, resolve } = deferred<Verdict>();
    this.#open.set(id, { answer: resolve, over: new AbortController() });
    this.#session.dispatch({ type: "ask", turnId, inquiry });
    const withdraw = (): void => this.#session.dispatch({ type: "resolve", approvalId: id, verdict: "withdrawn" });
    return promise.finally(onAbort(withdrawn, withdraw));
  }

  async #handle({ request, question }: PendingApproval, context: HandlerContext): Promise<Verdict | "wait"> {
    const { approve = () => "deny", answer = () => "decline" } = this.#handlers;
    const said = await (question ? answer(question, context) : approve(request, context));
    const reply = (question ? answerReply : approveReply).safeParse(said).data;
    if (reply !== undefined) return reply;
    throw new Error(
      `it must give ${question ? '{ answer }, "decline"' : '"allow", "deny"'} or "wait", not ${inspect(said)}`,
    );
  }
}

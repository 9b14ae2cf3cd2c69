import { randomUUID } from "node:crypto";
import { inspect } from "node:util";
import {
  type Action,
  type ApprovalRequest,
  type Decision,
  deferred,
  messageOf,
  onAbort,
  startTimer,
} from "@drover/core";
import { accessCovers } from "../access-policy.ts";
import type { ApproveHandler } from "../api/host-options.ts";
import type { Controls } from "./controls.ts";

/** Carries an agent's requests to the `approve` handler, and the stored decisions back. */
export class ApprovalDesk {
  readonly #session: Controls;
  readonly #approve?: ApproveHandler;
  readonly #open = new Map<string, { answer: (decision: Decision) => void; over: AbortController }>();
  #expiry?: { readonly at: string; readonly cancel: () => void };
  #closed = false;

  constructor(session: Controls, approve?: ApproveHandler) {
    this.#session = session;
    this.#approve = approve;
  }

  /** What a driver calls. */
  async ask(action: Action, withdrawn?: AbortSignal, turnId?: string): Promise<Decision> {
    if (await accessCovers(this.#session.state().settings, action)) return withdrawn?.aborted ? "deny" : "allow";

    const request = { id: randomUUID(), ...action };
    const { promise, resolve } = deferred<Decision>();
    this.#open.set(request.id, { answer: resolve, over: new AbortController() });
    this.#session.dispatch({ type: "ask", turnId, request });
    const unlisten = onAbort(withdrawn, () =>
      this.#session.dispatch({ type: "resolve", approvalId: request.id, decision: "withdrawn" }),
    );
    return promise.finally(unlisten);
  }

  /** Has the handler decide a stored request. A handler that fails denies. */
  async consult(request: ApprovalRequest, turnId?: string): Promise<void> {
    const signal = this.#open.get(request.id)?.over.signal;
    if (!signal || !this.#session.state().approvals.some((pending) => pending.request.id === request.id)) return;
    let decision: Decision = "deny";
    try {
      const context = { sessionId: this.#session.state().id, turnId, signal };
      const answer = this.#approve ? await this.#approve(structuredClone(request), context) : "deny";
      if (answer === "wait") return;
      if (answer !== "allow" && answer !== "deny")
        throw new Error(`it must answer "allow", "deny" or "wait", not ${inspect(answer)}`);
      decision = answer;
    } catch (error) {
      const message = `The approve handler failed, so the request is denied: ${messageOf(error)}`;
      if (!signal.aborted) this.#session.report({ type: "notice", level: "warning", message }, turnId);
    }
    this.#session.dispatch({ type: "resolve", approvalId: request.id, decision });
  }

  /** Gives the agent its answer, and tells a handler that is still deciding to stop. */
  answer(approvalId: string, decision: Decision): void {
    const open = this.#open.get(approvalId);
    this.#open.delete(approvalId);
    open?.answer(decision);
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
}

import { randomUUID } from "node:crypto";
import { type AgentConnection, type PromptResponse, RequestError } from "@agentclientprotocol/sdk";
import type { Session } from "@drover/backend";
import { type ApprovalRequest, onAbort, type Part, type SessionEvent } from "@drover/core";
import { toRequestError } from "./errors.ts";
import { askPermission } from "./permission.ts";
import { Updates } from "./updates.ts";

/** The client at the other end. */
export interface Peer {
  readonly connection: AgentConnection;
  readonly takesNotices: () => boolean;
}

/** Carries one session's log to the client, also between prompts, and the client's prompts and decisions back. */
export class Relay {
  readonly #session: Session;
  readonly #peer: Peer;
  readonly #updates: Updates;
  /** The client's prompts that have no response yet, by turn id. */
  readonly #prompts = new Map<string, AbortController>();
  /** The permission requests that the client is showing, by approval id. */
  readonly #asking = new Map<string, AbortController>();
  #following = new AbortController();
  #sentSeq = 0;

  constructor(session: Session, peer: Peer) {
    this.#session = session;
    this.#peer = peer;
    this.#updates = new Updates(peer.takesNotices);
  }

  /** Deals with what is already in the log, and then follows it in the background. */
  async start(past: "replay" | "skip"): Promise<void> {
    this.#following.abort();
    this.#sentSeq = (await this.#session.info()).lastSeq;
    if (past === "replay") await this.#replay(this.#sentSeq);
    this.#follow();
  }

  /** Runs a turn, and resolves once all its updates are on their way. A failed turn rejects. */
  async prompt(input: readonly Part[]): Promise<PromptResponse> {
    const id = randomUUID();
    const cancelled = new AbortController();
    this.#prompts.set(id, cancelled);
    try {
      const turn = await this.#session.send(input, { id });
      // A follower ends when the session closes, and sending has opened it again.
      this.#follow();
      // What makes a cancel fail also ends the turn.
      onAbort(cancelled.signal, () => void turn.cancel().catch(() => {}));
      const { status, reason, error, usage, driver } = await turn.result;
      await this.#forward({ signal: this.#peer.connection.signal });

      const _meta = { drover: { driver, usage } };
      if (cancelled.signal.aborted || reason === "cancelled" || reason === "preceding_turn") {
        return { stopReason: "cancelled", _meta };
      }
      if (status === "completed") return { stopReason: "end_turn", _meta };
      throw error ? toRequestError(error) : RequestError.internalError({ reason }, `the turn was cut off (${reason})`);
    } finally {
      this.#prompts.delete(id);
    }
  }

  /** Stops the client's prompts, also one that is not stored yet, and any turn that the agent started by itself. */
  async cancel(): Promise<void> {
    for (const prompt of this.#prompts.values()) prompt.abort();
    await this.#session.interrupt();
  }

  async close(): Promise<void> {
    for (const prompt of this.#prompts.values()) prompt.abort();
    await this.#session.close();
  }

  #follow(): void {
    this.#following.abort();
    this.#following = new AbortController();
    const signal = AbortSignal.any([this.#following.signal, this.#peer.connection.signal]);
    // Without the log, an approval would wait unseen for ever.
    this.#forward({ follow: true, signal }).catch((error) => signal.aborted || this.#peer.connection.close(error));
  }

  async #replay(lastSeq: number): Promise<void> {
    const updates = new Updates(this.#peer.takesNotices);
    for await (const event of this.#session.events()) {
      if (event.seq > lastSeq) break;
      await this.#notify(updates.ofPast(event));
    }
  }

  /**
   * Sends the events that were not sent yet. Calls may overlap: an event is claimed and queued on the connection in one
   * synchronous step, so it goes once and in order.
   */
  async #forward(options: { follow?: boolean; signal: AbortSignal }): Promise<void> {
    for await (const event of this.#session.events({ after: this.#sentSeq, ...options })) {
      if (event.seq <= this.#sentSeq) continue;
      this.#sentSeq = event.seq;
      await this.#send(event);
    }
  }

  async #send(event: SessionEvent): Promise<void> {
    if (event.type === "turn.queued" && this.#prompts.has(event.turnId)) return;
    if (event.type === "approval.requested") void this.#ask(event.request);
    if (event.type === "approval.resolved") this.#asking.get(event.approvalId)?.abort();
    await this.#notify(this.#updates.of(event));
  }

  async #notify(updates: ReturnType<Updates["of"]>): Promise<void> {
    const { client } = this.#peer.connection;
    await Promise.all(
      updates.map((update) => client.notify("session/update", { sessionId: this.#session.id, update })),
    );
  }

  async #ask(request: ApprovalRequest): Promise<void> {
    const { client, signal: gone } = this.#peer.connection;
    const settled = new AbortController();
    this.#asking.set(request.id, settled);
    const decision = await askPermission(client, this.#session.id, request, settled.signal);
    this.#asking.delete(request.id);
    // Deciding once the client has gone would set the agent to work with nobody watching.
    if (settled.signal.aborted || gone.aborted) return;
    // It may have been withdrawn, or decided from another process, a moment ago.
    await this.#session.decide(request.id, decision).catch(() => {});
  }
}

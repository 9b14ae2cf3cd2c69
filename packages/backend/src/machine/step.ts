import type { EventBody, Failure, InterruptReason, Part, SessionEvent, TurnResult } from "@drover/core";
import type { Verdict } from "./approval-rules.ts";
import { reduce } from "./reduce.ts";
import type { SessionState } from "./state.ts";

/** A session in its owner's hands: the stored state, and the intentions that need not survive a crash. */
export interface Machine {
  readonly session: SessionState;
  /** Why we asked the running turn to stop. It decides the result, whatever the agent then says. */
  readonly stopping?: Stop;
  /** Who asked to close. The session does so when the running turn has ended. */
  readonly closing?: "session" | "host";
}

/** A reason to end a turn early. */
export type Stop =
  | { readonly status: "interrupted"; readonly reason: InterruptReason }
  | { readonly status: "failed"; readonly error: Failure };

/** Work for the runner. It starts only when the events of the same step are stored. */
export type Effect =
  | { readonly type: "run"; readonly turnId: string }
  | { readonly type: "abort"; readonly turnId: string }
  | { readonly type: "steer"; readonly turnId: string; readonly steerId: string; readonly input: readonly Part[] }
  | { readonly type: "settle"; readonly result: TurnResult }
  | { readonly type: "consult"; readonly approvalId: string }
  | { readonly type: "answer"; readonly approvalId: string; readonly verdict: Verdict }
  | { readonly type: "retire" };

/** One transition in the making. Rules read `session`, and change it only by recording events. */
export class Step implements Machine {
  session: SessionState;
  stopping?: Stop;
  closing?: Machine["closing"];
  readonly events: SessionEvent[] = [];
  readonly effects: Effect[] = [];
  readonly at: string;

  constructor({ session, stopping, closing }: Machine, at: string) {
    this.session = session;
    this.stopping = stopping;
    this.closing = closing;
    this.at = at;
  }

  /** A host that shuts down is no reason to drop a question: it stays open, as it does after a crash. */
  get keepsApprovals(): boolean {
    return this.closing === "host" && this.stopping?.status === "interrupted" && this.stopping.reason === "closed";
  }

  record(body: EventBody): void {
    const event = { seq: this.session.seq + 1, at: this.at, sessionId: this.session.id, ...body };
    this.events.push(event);
    this.session = reduce(this.session, event);
  }
}

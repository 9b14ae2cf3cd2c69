import type { ApprovalRequest } from "./access.ts";
import type { Diff } from "./diff.ts";
import type { Failure } from "./errors.ts";
import type { Usage } from "./usage.ts";

/** Why a turn was interrupted. */
export type InterruptReason = "cancelled" | "preceding_turn" | "closed" | "host_lost";

/** How a turn ended. Every accepted turn has exactly one result. */
export interface TurnResult<Output = unknown> {
  readonly status: "completed" | "failed" | "interrupted";
  /** The agent's final answer. For a failed or interrupted turn, what it had said so far. */
  readonly text: string;
  /** The validated answer of a completed turn that was sent with `output`. */
  readonly output?: Output;
  /** What the turn changed, if it was sent with `diff: true` and its host saw it end. */
  readonly diff?: Diff;
  /** What this turn alone used. */
  readonly usage?: Usage;
  /** Present when the turn failed. */
  readonly error?: Failure;
  /** Present when the turn was interrupted. */
  readonly reason?: InterruptReason;
  /** The actions that were refused. It cannot list what a sandbox blocked without telling us. */
  readonly denied: readonly ApprovalRequest[];
  /** The name under which the host knows the driver that ended the turn. */
  readonly driver: string;
  readonly sessionId: string;
  readonly turnId: string;
}

/** How a driver saw a turn end. The host builds the result from this and the turn's events. */
export type Outcome =
  | { readonly status: "completed"; readonly text: string; readonly output?: unknown }
  | { readonly status: "failed"; readonly error: Failure }
  | { readonly status: "interrupted" };

/** One message of a conversation, from the agent's own record. */
export interface Message {
  readonly role: "user" | "assistant";
  readonly text: string;
}

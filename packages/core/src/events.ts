import type { ApprovalRequest, Decision } from "./access.ts";
import type { AgentEvent } from "./agent-events.ts";
import type { Failure } from "./errors.ts";
import type { Part } from "./input.ts";
import type { Limits } from "./limits.ts";
import type { Answer, Question } from "./questions.ts";
import type { TurnResult } from "./results.ts";
import type { AgentSettings } from "./settings.ts";
import type { JsonSchema } from "./tools.ts";
import type { Prices } from "./usage.ts";

/** A session's settings as they are stored, to be applied again on every resume. */
export interface SessionSettings extends Omit<AgentSettings, "mcpServers"> {
  /** The name under which the host knows the driver. */
  readonly driver: string;
  /** Names only: any other part of an MCP server's definition may hold a credential. */
  readonly mcpServers: readonly string[];
  readonly limits: Limits;
  /** For how many milliseconds the agent's process stays up while idle. */
  readonly keepAliveMs: number;
  readonly exclusive: boolean;
  /** Whether the agent's own record is kept in the store too. */
  readonly portable?: boolean;
  /** The names of the host's tools that the agent gets. */
  readonly tools?: readonly string[];
  readonly fallback?: readonly string[];
  /** By driver name. */
  readonly prices?: Readonly<Record<string, Prices>>;
  /** Where a fork branched off. */
  readonly forkedFrom?: {
    readonly sessionId: string;
    readonly seq: number;
    readonly agentSessionId?: string;
    readonly forkPoint?: string;
  };
}

/** A turn's options as they are stored. */
export interface TurnOptions {
  readonly limits?: Limits;
  readonly outputSchema?: JsonSchema;
  readonly diff?: boolean;
  /** The workspace as an earlier turn found it, for a diff that spans both. */
  readonly baseline?: string;
  /** The caller's trace, as a W3C `traceparent`. */
  readonly trace?: string;
  /** Set on a turn that tells the agent a decision or an answer, which came after the turn that asked was cut off. */
  readonly continues?: { readonly turnId: string; readonly request?: ApprovalRequest; readonly decision?: Decision };
}

/**
 * What became of a steer. `injected`: the model gets it in the running turn. `queued`: it did not, so it became a turn
 * of its own. `unknown`: it may have arrived, and is never sent again.
 */
export type Delivery = "injected" | "queued" | "unknown";

/** What the host records about a session, around the agent's own events. */
export type HostEvent = Readonly<
  | { type: "session.opened"; settings: SessionSettings }
  /** Another driver takes the conversation over: after `error` or, without one, on demand. */
  | { type: "session.handoff"; from: string; to: string; error?: Failure }
  /** The agent was started ahead of need. By `spareId`, a later host finds the processes that a dead one left. */
  | { type: "session.spare"; spareId: string }
  | { type: "session.closed" }
  /** A turn was accepted. One that the agent started by itself has the origin `agent` and no input. */
  | { type: "turn.queued"; turnId: string; origin: "user" | "agent"; input: readonly Part[]; options: TurnOptions }
  | { type: "turn.started"; turnId: string; origin: "user" | "agent" }
  /** The workspace was recorded, for the turn's diff. */
  | { type: "turn.baseline"; baseline: string }
  | { type: "turn.ended"; turnId: string; result: TurnResult }
  | { type: "steer.requested"; steerId: string; input: readonly Part[] }
  /** A `queued` steer becomes the turn whose id is `steerId`. */
  | { type: "steer.resolved"; steerId: string; delivery: Delivery }
  | { type: "approval.requested"; request: ApprovalRequest }
  /**
   * `withdrawn` means that the agent stopped waiting before anyone decided. `repeated` means that nobody was asked: the
   * action had been approved after the turn that first asked was cut off.
   */
  | { type: "approval.resolved"; approvalId: string; decision: Decision | "withdrawn"; expired?: true; repeated?: true }
  | { type: "question.asked"; question: Question }
  /** Without an `answer`, it was declined or withdrawn. */
  | { type: "question.answered"; questionId: string; answer?: Answer; expired?: true }
  /** The events numbered from `from` up to this one's `seq` are no longer stored. */
  | { type: "gap"; from: number }
>;

/** An event that has no place in a log yet. */
export type EventBody = (AgentEvent | HostEvent) & { readonly turnId?: string };

/** One entry of a session's log, as plain JSON. */
export type SessionEvent = EventBody & {
  /** Counts from 1 in each session, with no holes. */
  readonly seq: number;
  /** An ISO 8601 time. */
  readonly at: string;
  readonly sessionId: string;
};

/** The events of one type, such as `EventOf<"text.delta">`. */
export type EventOf<Type extends SessionEvent["type"]> = Extract<SessionEvent, { type: Type }>;

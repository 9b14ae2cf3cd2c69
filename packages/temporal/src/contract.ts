// What crosses between a workflow and its activities, and so is kept in Temporal's history. The sandbox imports this.
import type { SessionOptions } from "@drover/backend";
import type { Answer, Decision, Delivery, Limits, Part, TurnResult } from "@drover/core";

/** The options of `host.open` that a workflow may give. MCP servers are not among them, as they can hold credentials. */
export type SessionRequest = Omit<SessionOptions, "id" | "signal" | "mcpServers"> & { readonly id: string };

/** A prompt as plain JSON. */
export type Prompt = string | readonly Part[];

/** One turn, and the session to run it in. */
export interface TurnRequest {
  readonly session: SessionRequest;
  /** The same id gives the same turn. The turns that continue it are `ID~1`, `ID~2` and so on. */
  readonly id: string;
  readonly input: Prompt;
  readonly limits?: Limits;
  /** Records what the turn changed. The diff stays in the store. */
  readonly diff?: boolean;
  /** How often a turn that was cut off or rate limited is continued. Default: 10. */
  readonly maxContinuations?: number;
}

/** A result of bounded size. `session.turn(turnId)` gives all of it, on any host. */
export interface TurnSummary extends Pick<
  TurnResult,
  "status" | "reason" | "usage" | "driver" | "sessionId" | "turnId"
> {
  /** The answer, up to 4,000 characters. */
  readonly text: string;
  /** Whether the stored answer is longer. */
  readonly truncated: boolean;
  /** How many actions were refused. */
  readonly denied: number;
}

/** What a turn's activity heartbeats. `session.events({ after: seq })` goes on from there. */
export interface Cursor {
  readonly turnId: string;
  readonly seq: number;
}

/** What became of a steer. If it was `queued`, it runs as the turn `turnId`, which no activity follows. */
export interface Steered {
  readonly delivery: Delivery;
  readonly turnId?: string;
}

/** The activities that `droverActivities` gives a worker. */
export interface DroverActivities {
  /** The task queue that only this worker polls. */
  droverLocate(): Promise<string>;
  /** Runs a turn to its end. If the turn fails, so does the activity, with the error's code as its type. */
  droverTurn(request: TurnRequest): Promise<TurnSummary>;
  /** Not idempotent: give it one attempt. */
  droverSteer(sessionId: string, input: Prompt): Promise<Steered>;
  droverDecide(sessionId: string, approvalId: string, decision: Decision): Promise<void>;
  droverAnswer(sessionId: string, questionId: string, answer?: Answer): Promise<void>;
  droverInterrupt(sessionId: string): Promise<void>;
  droverClose(sessionId: string): Promise<void>;
}

import type {
  Answer,
  ApprovalRequest,
  Decision,
  Delivery,
  Input,
  Limits,
  Message,
  Question,
  SessionEvent,
  SessionInfo,
} from "@drover/core";
import type { z } from "zod";
import type { EventsOptions } from "../reading/pages.ts";
import type { SessionOptions } from "./open-options.ts";
import type { Snapshot } from "./snapshot.ts";
import type { Turn } from "./turn.ts";

/**
 * A conversation with an agent. Its turns run one at a time, in the order sent. A handle works from any process that
 * has the store: calls go to the host that is running the session or, if none is, this host takes it on.
 */
export interface Session extends AsyncDisposable {
  readonly id: string;
  /** Queues a turn, and resolves once it is stored. Up to 64 may wait; one more throws `queue_full`. */
  send<Output = undefined>(input: Input, options?: SendOptions<Output>): Promise<Turn<Output>>;
  /** A handle on a turn that was sent earlier, or from elsewhere. */
  turn<Output = unknown>(id: string, options?: Typed<Output>): Promise<Turn<Output>>;
  /** Adds a message to the running turn, at most once. Where it provably cannot, the message becomes a `turn`. */
  steer(input: Input): Promise<{ readonly delivery: Delivery; readonly turn?: Turn }>;
  /** The requests that wait for a decision, also those whose host has gone. */
  approvals(): Promise<readonly ApprovalRequest[]>;
  /**
   * Decides a request, and gives the turn that goes on. If the turn that asked was cut off, that is a new turn, which
   * tells the agent. A request from background work has none.
   */
  decide<Output = unknown>(
    approvalId: string,
    decision: Decision,
    options?: Typed<Output>,
  ): Promise<Turn<Output> | undefined>;
  /** The agent's questions that wait for an answer. */
  questions(): Promise<readonly Question[]>;
  /** Answers a question or, with `undefined`, declines it. It gives the turn that goes on, as `decide` does. */
  answer<Output = unknown>(
    questionId: string,
    answer: Answer | undefined,
    options?: Typed<Output>,
  ): Promise<Turn<Output> | undefined>;
  /** Between turns, gives the conversation to another driver. Its agent is told what happened with the next prompt. */
  handoff(driver: string): Promise<void>;
  /** The session's log. Leaving the loop never cancels anything. */
  events(options?: EventsOptions): AsyncIterable<SessionEvent>;
  info(): Promise<SessionInfo>;
  /** The conversation, each message once: from the agent's own record where it can be read, and else from the log. */
  history(): Promise<readonly Message[]>;
  /** Opens a new session on a copy of this conversation. Options that are left out keep this session's values. */
  fork(options?: Omit<SessionOptions, "driver" | "resume">): Promise<Session>;
  snapshot(): Promise<Snapshot>;
  /** Cancels the running turn, and ends the waiting ones as `preceding_turn`. Resolves once they have ended. */
  interrupt(): Promise<void>;
  /** If this host is running the session: waits until it has no turn, stops the agent, and frees it for any host. */
  release(): Promise<void>;
  /** Ends its turns as `closed`, and resolves once its processes are gone. `host.open` can continue it later. */
  close(): Promise<void>;
}

/** What `session.send` takes. */
export interface SendOptions<Output = unknown> {
  /** Your own name for the turn. Sending it again gives the same turn, so a retried request does not run twice. */
  readonly id?: string;
  /** Limits for this turn, beside the session's. */
  readonly limits?: Limits;
  /** The shape of the answer. `result.output` then has its type. */
  readonly output?: z.ZodType<Output>;
  /** In a git workspace, puts what the turn changed in `result.diff`. */
  readonly diff?: boolean;
  /** Cancels the turn. */
  readonly signal?: AbortSignal;
}

/** Gives the result of a turn that already has an output schema its type. */
export type Typed<Output> = Pick<SendOptions<Output>, "output">;

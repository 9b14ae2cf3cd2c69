import type { SessionEvent } from "./events.ts";
import type { SessionInfo } from "./session-info.ts";

/** Where sessions are kept: an append-only log for each, with one owner at a time. */
export interface Store {
  /** Called once by each host. */
  open(): Promise<StoreConnection>;
}

/** An open store. Every method rejects with the code `store` when the storage fails. */
export interface StoreConnection {
  /** Takes ownership of a session, which need not exist yet. Undefined if it has an owner. */
  claim(sessionId: string): Promise<Lease | undefined>;
  /** The latest checkpoint. Undefined if there is no such session. */
  checkpoint(sessionId: string): Promise<Checkpoint | undefined>;
  /**
   * The next events after the number `after`, in order: about a megabyte, and at least one if there is any. Where
   * older events were dropped, it starts at the oldest that is left.
   */
  read(sessionId: string, after: number): Promise<readonly SessionEvent[]>;
  /** Where a turn lies in the log, found without reading the log. */
  findTurn(sessionId: string, turnId: string): Promise<TurnSpan | undefined>;
  /** Calls `wake` after each append to the session, by any owner. It may also call it without cause. */
  watch(sessionId: string, wake: () => void): () => void;
  close(): Promise<void>;
}

/** Ownership of one session. */
export interface Lease {
  /**
   * Stores all of `events` and the checkpoint, or none of it. The owner makes one call at a time, numbers the events
   * itself, and gives a checkpoint with the first. Must reject once the lease is released or lost.
   */
  append(events: readonly SessionEvent[], checkpoint?: Checkpoint): Promise<void>;
  release(): Promise<void>;
}

/** A session as of the event `info.lastSeq`, so that reopening it need not read the whole log. */
export interface Checkpoint {
  readonly info: SessionInfo;
  /** The host's own, as plain JSON. A store does not look inside. */
  readonly state: unknown;
}

/** The numbers of a turn's `turn.queued` event and, once it has ended, its `turn.ended`. */
export interface TurnSpan {
  readonly queuedSeq: number;
  readonly endedSeq?: number;
}

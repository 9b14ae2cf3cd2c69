import type { Failure } from "./errors.ts";
import type { SessionEvent } from "./events.ts";
import type { SessionInfo } from "./session-info.ts";

/** Where sessions are kept: an append-only log for each, one owner at a time, and a way to reach that owner. */
export interface Store {
  /** Called once by each host. Rejects with `store` if the storage is unusable or newer, and leaves it untouched. */
  open(): Promise<StoreConnection>;
}

/** An open store. Every method rejects with the code `store` when the storage fails. */
export interface StoreConnection {
  /** Random, and the same for every connection to this store. */
  readonly id: string;
  /**
   * Takes ownership of a session, which need not exist yet. Undefined if it has an owner, also on this connection. The
   * death of the owner's process must free it.
   *
   * @param serve - Runs what others `ask`, called in the order asked. It never rejects.
   */
  claim(sessionId: string, serve: (command: unknown) => Promise<unknown>): Promise<Lease | undefined>;
  /**
   * Has the session's owner run a command, in whichever process that is. Command and reply are plain JSON. A command
   * runs at most once, and never on a later owner. Rejects with `session_busy` if the owner lives but has not taken the
   * command after 30 s.
   */
  ask(sessionId: string, command: unknown): Promise<Asked>;
  /** The latest checkpoint. Undefined if there is no such session. */
  checkpoint(sessionId: string): Promise<Checkpoint | undefined>;
  /**
   * The next events after the number `after`, in order: about a megabyte, and at least one if there is any. Where
   * older events were dropped, it starts at the oldest that is left.
   */
  read(sessionId: string, after: number): Promise<readonly SessionEvent[]>;
  /** The saved copy of the agent's own record: by file, and within a file by offset, with no overlap. */
  readRecord(sessionId: string): Promise<readonly RecordPiece[]>;
  /** Where a turn lies in the log, found without reading the log. */
  findTurn(sessionId: string, turnId: string): Promise<TurnSpan | undefined>;
  /** The `info` of checkpoints, by `updatedAt` and then `id`, both descending. It must not read every session. */
  list(query: SessionQuery): Promise<readonly SessionInfo[]>;
  /**
   * Calls `wake` soon after each append to the session, by any owner, and keeps the process alive until the function
   * that it returns is called. It may also call `wake` without cause. For an append through this connection it may pass
   * the events, which saves the reader a `read`.
   */
  watch(sessionId: string, wake: (appended?: readonly SessionEvent[]) => void): () => void;
  /** Also gives up this connection's leases. */
  close(): Promise<void>;
}

/** Ownership of one session. Its methods must reject once it is released or lost, except `release`. */
export interface Lease {
  /**
   * Stores all of `events` and the checkpoint, or none of it. The owner makes one call at a time, numbers the events
   * itself, and gives a checkpoint with the first. The first event of a restored session can have any number.
   */
  append(events: readonly SessionEvent[], checkpoint?: Checkpoint): Promise<void>;
  /**
   * Drops the oldest events, in whole appends, and gives how many. It keeps the checkpoint, the events after it, and
   * what `findTurn` knows.
   */
  trim(keep: Keep): Promise<number>;
  /**
   * Adds to the saved copy of the agent's own record, all or nothing. A piece replaces the saved pieces of its file from
   * its offset on; the offset is 0, or where a saved piece ends. One with no data at 0 removes the file. A trim keeps it.
   */
  saveRecord(pieces: readonly RecordPiece[]): Promise<void>;
  /** Removes all of the session. */
  delete(): Promise<void>;
  /** Resolves if ownership is lost without a `release`, as when the connection to a database breaks. */
  readonly lost: Promise<Failure>;
  /** Commands that `serve` is running still get their replies. */
  release(): Promise<void>;
}

/** What became of a command. `unowned` proves that it did not run. With `lost`, the owner died after taking it. */
export type Asked = { readonly status: "answered"; readonly reply: unknown } | { readonly status: "unowned" | "lost" };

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

/** Which sessions to list. All that is given must hold. Times are ISO 8601, in UTC. */
export interface SessionQuery {
  /** Without it, logs whose driver starts with `drover:` are left out: they are Drover's own, and no sessions. */
  readonly driver?: string;
  readonly cwd?: string;
  readonly status?: readonly SessionInfo["status"][];
  readonly updatedBefore?: string;
  readonly updatedAfter?: string;
  /** Starts behind this place in the order. */
  readonly after?: Pick<SessionInfo, "updatedAt" | "id">;
  readonly limit: number;
}

/** Which of a session's events a trim keeps. An append must meet both to stay. */
export interface Keep {
  /** Its last event is no older than this ISO 8601 time. */
  readonly since?: string;
  /** It and all later ones come to no more than this, as JSON. */
  readonly bytes?: number;
}

/** Some bytes of one of the files in which an agent keeps a conversation. */
export interface RecordPiece {
  /** The driver's own name for the file. */
  readonly file: string;
  readonly offset: number;
  readonly data: Uint8Array;
}

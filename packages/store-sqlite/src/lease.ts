import {
  type Checkpoint,
  deferred,
  DroverError,
  type Failure,
  type Keep,
  type Lease,
  type RecordPiece,
  type SessionEvent,
} from "@drover/core";
import { writeCheckpoint } from "./checkpoints.ts";
import type { Database } from "./database.ts";
import { key } from "./format.ts";
import { type Lock, ownerToken } from "./locks.ts";
import { writeEvents } from "./log.ts";
import { LongTexts } from "./long-texts.ts";
import { writeRecord } from "./record.ts";
import { deleteSession, type FencedWrite, trim } from "./removal.ts";

/** What a lease needs from its connection. */
export interface LeaseParts {
  readonly db: Database;
  readonly sessionId: string;
  readonly lock: Lock;
  readonly serve: (command: unknown) => Promise<unknown>;
  readonly onChange: (appended?: readonly SessionEvent[]) => void;
  /** The session is free. */
  readonly onEnd: () => void;
  /** The lease has dropped its lock, and owes no more replies. */
  readonly onGone: () => void;
}

/** Ownership of one session: a row in `owners`, which counts for as long as its lock is held. */
export class SqliteLease implements Lease {
  readonly #parts: LeaseParts;
  readonly #texts: LongTexts;
  readonly #lost = deferred<Failure>();
  readonly #answering = new Set<Promise<void>>();
  #held = true;
  #released: Promise<void> | undefined;
  readonly lost = this.#lost.promise;

  constructor(parts: LeaseParts) {
    this.#parts = parts;
    this.#texts = new LongTexts(parts.db, parts.sessionId);
  }

  async append(events: readonly SessionEvent[], checkpoint?: Checkpoint): Promise<void> {
    const { db, sessionId, onChange } = this.#parts;
    await this.#write(() => {
      writeEvents(db, sessionId, events, this.#texts);
      if (checkpoint) writeCheckpoint(db, sessionId, checkpoint);
    });
    onChange(events);
  }

  trim(keep: Keep): Promise<number> {
    return trim(this.#parts.db, this.#write, this.#parts.sessionId, keep);
  }

  saveRecord(pieces: readonly RecordPiece[]): Promise<void> {
    return this.#write(() => writeRecord(this.#parts.db, this.#parts.sessionId, pieces));
  }

  async delete(): Promise<void> {
    await deleteSession(this.#parts.db, this.#write, this.#parts.sessionId);
    this.#parts.onChange();
  }

  release(): Promise<void> {
    return (this.#released ??= this.#release());
  }

  /** Whether the lease still holds. Finding that someone else has the session ends it. */
  verify(): boolean {
    const { db, sessionId, lock } = this.#parts;
    if (this.#held && ownerToken(db, sessionId) !== lock.token) {
      this.#held = false;
      this.#lost.resolve({ code: "store", message: this.#notOwner().message });
      // Later, because this may be inside a transaction.
      queueMicrotask(() => void this.release());
    }
    return this.#held;
  }

  /** Runs a command that it has taken, and hands the reply to `deliver`, which must not reject. */
  answer(command: unknown, deliver: (reply: unknown) => Promise<void>): void {
    const answering = Promise.resolve(command)
      .then(this.#parts.serve)
      .then(deliver)
      .finally(() => this.#answering.delete(answering));
    this.#answering.add(answering);
  }

  /** Resolves when the commands taken so far have their replies. */
  answered(): Promise<unknown> {
    return Promise.all(this.#answering);
  }

  /** Tells those who still wait for a reply that none will come. */
  abandon(): void {
    this.#parts.lock.drop();
    this.#parts.onGone();
  }

  readonly #write: FencedWrite = (job) =>
    this.#parts.db.write(() => {
      if (!this.verify()) throw this.#notOwner();
      return job();
    });

  async #release(): Promise<void> {
    const { db, sessionId, lock, onEnd } = this.#parts;
    try {
      await db.write(() => {
        this.#held = false;
        db.run("DELETE FROM owners WHERE session = ? AND token = ?", key(sessionId), lock.token);
      });
      // The lock outlives the row, so that an asker can tell a reply on its way from a dead owner.
      if (this.#answering.size > 0) void this.answered().then(() => this.abandon());
      else this.abandon();
    } catch {
      // Dropping the lock frees the session even on a full disk.
      this.#held = false;
      this.abandon();
    }
    onEnd();
  }

  #notOwner(): DroverError {
    return new DroverError("store", `This host no longer owns session ${key(this.#parts.sessionId)}.`);
  }
}

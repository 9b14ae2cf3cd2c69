import { DroverError, type Failure, type Lease, type SessionEvent, toFailure } from "@drover/core";
import { describe, type SessionState } from "../machine/state.ts";

/** Reopening reads the events after the last checkpoint, so there are never many more than this. */
const eventsPerCheckpoint = 256;

/** Writes a session's events in order, one batch at a time. After one failed write it writes no more. */
export class Journal {
  readonly #lease: Lease;
  readonly #onFailure: (failure: Failure) => void;
  readonly #onStored: (event: SessionEvent) => void;
  #failure?: Failure;
  #batch?: { events: SessionEvent[]; state: SessionState };
  #stored = Promise.resolve(true);
  #unwritten = 0;
  #checkpointSeq = 0;

  constructor(lease: Lease, onStored: (event: SessionEvent) => void, onFailure: (failure: Failure) => void) {
    this.#lease = lease;
    this.#onStored = onStored;
    this.#onFailure = onFailure;
    void lease.lost.then((failure) => this.#fail(failure));
  }

  /**
   * Adds events to the next batch, with the state that they lead to. Resolves once they and all before them are
   * stored, or with false if that failed.
   */
  write(events: readonly SessionEvent[], state: SessionState): Promise<boolean> {
    if (events.length === 0) return this.#stored;
    if (!this.#batch) {
      this.#batch = { events: [], state };
      this.#unwritten += 1;
      this.#stored = this.#stored.then(() => this.#flush());
    }
    this.#batch.events.push(...events);
    this.#batch.state = state;
    return this.#stored;
  }

  /** Set while one batch waits behind another. Not reading from the agent meanwhile bounds our memory. */
  get backlog(): Promise<void> | undefined {
    return this.#unwritten > 1 ? this.#stored.then(() => {}) : undefined;
  }

  /** Resolves once all that was written is stored, and rejects if it cannot be. */
  async stored(): Promise<void> {
    if (!(await this.#stored)) throw DroverError.from(this.#failure!);
  }

  /** Makes another kind of write, between two batches. Its failure does not stop the journal. */
  between<Value>(write: (lease: Lease) => Promise<Value>): Promise<Value> {
    const before = this.#stored;
    const written = before.then(() => write(this.#lease));
    this.#stored = Promise.allSettled([written]).then(() => before);
    return written;
  }

  /** Gives the session up. A lease that cannot be handed back lapses with the store's connection. */
  async close(): Promise<void> {
    await this.#stored;
    this.#failure ??= { code: "store", message: "This host has given the session up." };
    await this.#lease.release().catch(() => {});
  }

  #fail(failure: Failure): void {
    if (this.#failure) return;
    this.#failure = failure;
    this.#onFailure(failure);
  }

  async #flush(): Promise<boolean> {
    const { events, state } = this.#batch!;
    this.#batch = undefined;
    try {
      if (this.#failure) return false;
      const due = !state.turn || state.seq - this.#checkpointSeq >= eventsPerCheckpoint || events.some(changesInfo);
      await this.#lease.append(events, due ? { info: describe(state), state } : undefined);
      if (due) this.#checkpointSeq = state.seq;
      for (const event of events)
        Promise.resolve(event)
          .then(this.#onStored)
          .catch(() => {});
      return true;
    } catch (error) {
      this.#fail(toFailure(error, "store"));
      return false;
    } finally {
      this.#unwritten -= 1;
    }
  }
}

function changesInfo({ type }: SessionEvent): boolean {
  return /^(session|turn|steer|approval|question|usage)/.test(type);
}

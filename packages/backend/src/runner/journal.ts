import { type Failure, type Lease, type SessionEvent, toFailure } from "@drover/core";
import { describe, type SessionState } from "../machine/state.ts";

/** Reopening reads the events after the last checkpoint, so there are never many more than this. */
const eventsPerCheckpoint = 256;

/** Writes a session's events in order, one batch at a time. After one failed write it writes no more. */
export class Journal {
  readonly #lease: Lease;
  readonly #onFailure: (failure: Failure) => void;
  #batch?: { events: SessionEvent[]; state: SessionState };
  #stored = Promise.resolve(true);
  #unwritten = 0;
  #checkpointSeq = 0;

  constructor(lease: Lease, onFailure: (failure: Failure) => void) {
    this.#lease = lease;
    this.#onFailure = onFailure;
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
      this.#stored = this.#stored.then((healthy) => this.#flush(healthy));
    }
    this.#batch.events.push(...events);
    this.#batch.state = state;
    return this.#stored;
  }

  /** Set while one batch waits behind another. Not reading from the agent meanwhile bounds our memory. */
  get backlog(): Promise<void> | undefined {
    return this.#unwritten > 1 ? this.#stored.then(() => {}) : undefined;
  }

  async #flush(healthy: boolean): Promise<boolean> {
    const { events, state } = this.#batch!;
    this.#batch = undefined;
    try {
      if (!healthy) return false;
      const due = !state.turn || state.seq - this.#checkpointSeq >= eventsPerCheckpoint || events.some(changesInfo);
      await this.#lease.append(events, due ? { info: describe(state), state } : undefined);
      if (due) this.#checkpointSeq = state.seq;
      return true;
    } catch (error) {
      this.#onFailure(toFailure(error, "store"));
      return false;
    } finally {
      this.#unwritten -= 1;
    }
  }
}

function changesInfo({ type }: SessionEvent): boolean {
  return /^(session|turn|approval|question|usage)/.test(type);
}

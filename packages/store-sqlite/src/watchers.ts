import type { SessionEvent } from "@drover/core";
import type { Database } from "./database.ts";
import { key } from "./format.ts";
import type { Poll } from "./poll.ts";

type Wake = (appended?: readonly SessionEvent[]) => void;

interface Watched {
  readonly wakes: Set<Wake>;
  /** What stood for the session's newest row at the last look. */
  mark?: unknown;
}

/** Wakes those who follow a session when it has grown. */
export class Watchers {
  readonly #db: Database;
  readonly #poll: Poll;
  readonly #sessions = new Map<string, Watched>();
  #stop: (() => void) | undefined;

  constructor(db: Database, poll: Poll) {
    this.#db = db;
    this.#poll = poll;
  }

  add(sessionId: string, wake: Wake): () => void {
    if (this.#sessions.size === 0)
      this.#stop = this.#poll.listen((changed) => changed && this.#look(), { keepAlive: true });
    const watched = this.#sessions.get(sessionId) ?? { wakes: new Set() };
    // Wrapped, so that the same function can watch twice.
    const mine: Wake = (appended) => wake(appended);
    watched.wakes.add(mine);
    this.#sessions.set(sessionId, watched);
    return () => {
      if (watched.wakes.delete(mine) && watched.wakes.size === 0) this.#sessions.delete(sessionId);
      if (this.#sessions.size === 0) this.#stop?.();
    };
  }

  /** This connection has changed the session. */
  announce(sessionId: string, appended?: readonly SessionEvent[]): void {
    for (const wake of this.#sessions.get(sessionId)?.wakes ?? []) wake(appended);
    this.#poll.tellOthers();
  }

  #look(): void {
    for (const [sessionId, watched] of this.#sessions) {
      const mark = this.#mark(sessionId);
      if (mark !== undefined && mark === watched.mark) continue;
      watched.mark = mark;
      for (const wake of watched.wakes) wake();
    }
  }

  /** Undefined if the store fails, which the reader then finds out for itself. */
  #mark(sessionId: string): string | undefined {
    try {
      const newest = "SELECT last_seq, last_at FROM appends WHERE session = ? ORDER BY last_seq DESC LIMIT 1";
      return this.#db.row(newest, key(sessionId)).join();
    } catch {
      return undefined;
    }
  }
}

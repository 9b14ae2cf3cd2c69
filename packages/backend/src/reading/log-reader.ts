import { deferred, onAbort, type SessionEvent, type Store, type StoreConnection } from "@drover/core";
import type { SessionState } from "../machine/state.ts";
import { loadState, notFound } from "./load-state.ts";

/** Which events to read. */
export interface EventsOptions {
  /** Start after this `seq`. Default: 0, the whole log. */
  readonly after?: number;
  /** Wait for more at the end of the log, until the session or the host closes. */
  readonly follow?: boolean;
  /** Ends the iteration, also while it waits. It never affects the session. */
  readonly signal?: AbortSignal;
}

/**
 * A host's reading side. Every reader pulls from the store by cursor, so a slow one costs no memory and delays nobody,
 * and nobody sees an event that is not stored.
 */
export class LogReader {
  readonly #store: Store;
  readonly #waiters = new Set<() => void>();
  #connection?: StoreConnection;

  constructor(store: Store, connection: StoreConnection) {
    this.#store = store;
    this.#connection = connection;
  }

  /** Runs a query. After the host has closed, a reader that lags behind gets a connection for just that long. */
  async query<Value>(ask: (store: StoreConnection) => Promise<Value>): Promise<Value> {
    if (this.#connection) return ask(this.#connection);
    const connection = await this.#store.open();
    return ask(connection).finally(() => connection.close());
  }

  /** The session's stored state. Throws `session_not_found`. */
  async state(sessionId: string): Promise<SessionState> {
    const state = await this.query((store) => loadState(store, sessionId));
    if (!state) throw notFound(sessionId);
    return state;
  }

  /** @param until - Once this resolves, stop following and end at the last stored event. */
  async *events(sessionId: string, options: EventsOptions, until?: Promise<unknown>): AsyncGenerator<SessionEvent> {
    let { after: cursor = 0, follow = false } = options;
    let news = deferred();
    const wake = (): void => news.resolve();
    const unwatch = follow ? this.#connection?.watch(sessionId, wake) : undefined;
    const unlisten = onAbort(options.signal, wake);
    void until?.then(() => ((follow = false), wake()));
    this.#waiters.add(wake);
    try {
      const known = (await this.query((store) => store.checkpoint(sessionId)))?.info;
      if (!known) throw notFound(sessionId);
      let closed = known.status === "closed" && cursor >= known.lastSeq;
      while (!options.signal?.aborted) {
        news = deferred();
        const last = !follow || closed || !this.#connection;
        const page = await this.query((store) => store.read(sessionId, cursor));
        const dropped = page[0] ? page[0].seq - 1 : known.lastSeq;
        if (dropped > cursor) {
          yield { seq: dropped, at: page[0]?.at ?? known.updatedAt, sessionId, type: "gap", from: cursor + 1 };
          cursor = dropped;
          closed = known.status === "closed";
        }
        for (const event of page) {
          if (options.signal?.aborted) return;
          cursor = event.seq;
          closed = event.type === "session.closed";
          yield event;
        }
        if (page.length > 0) continue;
        if (last) return;
        await news.promise;
      }
    } finally {
      this.#waiters.delete(wake);
      unwatch?.();
      unlisten();
    }
  }

  /** Closes the host's connection. Followers end once they have read what is stored. */
  async close(): Promise<void> {
    const connection = this.#connection;
    this.#connection = undefined;
    for (const wake of this.#waiters) wake();
    await connection?.close();
  }
}

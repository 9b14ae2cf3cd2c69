import {
  deferred,
  DroverError,
  onAbort,
  type SessionEvent,
  type SessionInfo,
  type Store,
  type StoreConnection,
  type TurnResult,
} from "@drover/core";
import { describe, isUnsettled, type SessionState } from "../machine/state.ts";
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

/** A dead owner says nothing, so those who wait for a session look this often whether it still has one. */
const ownerCheckMs = 500;

/**
 * A host's reading side. Every reader pulls from the store by cursor, so a slow one costs no memory and delays nobody,
 * and nobody sees an event that is not stored.
 */
export class LogReader {
  readonly #store: Store;
  readonly #recover: (sessionId: string) => Promise<void>;
  readonly #watched = new Map<string, { readonly wakers: Set<() => void>; readonly stop: () => void }>();
  #connection?: StoreConnection;

  /** @param recover - Closes what a session's dead owner left open, and does nothing if its owner lives. */
  constructor(store: Store, connection: StoreConnection, recover: (sessionId: string) => Promise<void>) {
    this.#store = store;
    this.#connection = connection;
    this.#recover = recover;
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

  /** Like `state`, but true of now: if the session's host has died, that is recorded first. */
  async current(sessionId: string): Promise<SessionState> {
    const state = await this.state(sessionId);
    const now = new Date().toISOString();
    if (!isUnsettled(state) && !state.approvals.some(({ request }) => (request.expiresAt ?? "~") <= now)) return state;
    await this.#recover(sessionId);
    return this.state(sessionId);
  }

  async info(sessionId: string): Promise<SessionInfo> {
    return describe(await this.current(sessionId));
  }

  /** @param until - Once this resolves, stop following and end at the last stored event. */
  async *events(sessionId: string, options: EventsOptions, until?: Promise<unknown>): AsyncGenerator<SessionEvent> {
    let { after: cursor = 0, follow = false } = options;
    const news = this.#listen(sessionId, options);
    void until?.then(() => ((follow = false), news.wake()));
    try {
      const known = (await this.query((store) => store.checkpoint(sessionId)))?.info;
      if (!known) throw notFound(sessionId);
      let closed = known.status === "closed" && cursor >= known.lastSeq;
      while (!options.signal?.aborted) {
        const more = news.next();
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
        if (!closed) await more;
      }
    } finally {
      news.stop();
    }
  }

  /** Waits for a turn's result, wherever it runs. Undefined if `signal` aborts first. */
  async result(sessionId: string, turnId: string, signal?: AbortSignal): Promise<TurnResult | undefined> {
    const news = this.#listen(sessionId, { follow: true, signal });
    try {
      for (;;) {
        const more = news.next();
        const last = !this.#connection;
        const span = await this.query((store) => store.findTurn(sessionId, turnId));
        const { endedSeq } = span ?? { endedSeq: 0 };
        if (endedSeq !== undefined) {
          const [event] = span ? await this.query((store) => store.read(sessionId, endedSeq - 1)) : [];
          if (event?.type === "turn.ended" && event.turnId === turnId) return event.result;
          throw new DroverError("session_not_found", `The result of the turn "${turnId}" is no longer stored.`);
        }
        if (signal?.aborted) return undefined;
        if (last)
          throw new DroverError("invalid_options", `This host was closed while the turn "${turnId}" ran elsewhere.`);
        await more;
      }
    } finally {
      news.stop();
    }
  }

  /** Closes the host's connection. Followers end once they have read what is stored. */
  async close(): Promise<void> {
    const connection = this.#connection;
    this.#connection = undefined;
    for (const { wakers, stop } of this.#watched.values()) {
      stop();
      for (const wake of wakers) wake();
    }
    this.#watched.clear();
    await connection?.close();
  }

  /** `next()` resolves at the first news after it was called. */
  #listen(sessionId: string, { follow, signal }: EventsOptions): { next(): Promise<void>; wake(): void; stop(): void } {
    let news = deferred();
    const wake = (): void => news.resolve();
    const unlisten = onAbort(signal, wake);
    const unwatch = follow ? this.#watch(sessionId, wake) : undefined;
    return { next: () => (news = deferred()).promise, wake, stop: () => (unlisten(), unwatch?.()) };
  }

  /** All who wait for one session share one watch. */
  #watch(sessionId: string, wake: () => void): (() => void) | undefined {
    if (!this.#connection) return undefined;
    let watch = this.#watched.get(sessionId);
    if (!watch) {
      const wakers = new Set<() => void>();
      const unwatch = this.#connection.watch(sessionId, () => wakers.forEach((each) => each()));
      // If this fails, the next look tries again.
      const timer = setInterval(() => void this.current(sessionId).catch(() => {}), ownerCheckMs).unref();
      watch = { wakers, stop: () => (unwatch(), clearInterval(timer)) };
      this.#watched.set(sessionId, watch);
    }
    const { wakers, stop } = watch;
    wakers.add(wake);
    return () => {
      if (wakers.delete(wake) && wakers.size === 0 && this.#watched.delete(sessionId)) stop();
    };
  }
}

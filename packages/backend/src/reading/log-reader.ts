import {
  DroverError,
  type SessionEvent,
  type SessionInfo,
  type Store,
  type StoreConnection,
  type TurnResult,
  type TurnSpan,
} from "@drover/core";
import { describe, isUnsettled, type SessionState } from "../machine/state.ts";
import { loadState, notFound } from "./load-state.ts";
import { News } from "./news.ts";
import { type EventsOptions, readPages } from "./pages.ts";

/**
 * A host's reading side. Every reader pulls from the store by cursor, so a slow one costs no memory and delays nobody,
 * and nobody sees an event that is not stored.
 */
export class LogReader {
  readonly #store: Store;
  readonly #recover: (sessionId: string) => Promise<void>;
  readonly #news: News;
  #connection?: StoreConnection;

  /** @param recover - Closes what a session's dead owner left open, and does nothing if its owner lives. */
  constructor(store: Store, connection: StoreConnection, recover: (sessionId: string) => Promise<void>) {
    this.#store = store;
    this.#connection = connection;
    this.#recover = recover;
    this.#news = new News(connection, (sessionId) => this.info(sessionId));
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
    for await (const page of this.#pages(sessionId, options, until)) {
      for (const event of page) {
        if (options.signal?.aborted) return;
        yield event;
      }
    }
  }

  /** One turn's events, and any gaps among them. It ends with the turn. */
  async *turnEvents(
    sessionId: string,
    turnId: string,
    options: EventsOptions,
    until?: Promise<unknown>,
  ): AsyncGenerator<SessionEvent> {
    const find = (): Promise<TurnSpan | undefined> => this.query((store) => store.findTurn(sessionId, turnId));
    let span = await find();
    const after = Math.max(options.after ?? 0, (span?.queuedSeq ?? 1) - 1);
    const follow = options.follow && span !== undefined && span.endedSeq === undefined;
    // Following from beyond the end of the log could miss the end of the turn.
    const start = follow && options.after ? Math.min(after, (await this.state(sessionId)).seq) : after;
    for await (const page of this.#pages(sessionId, { ...options, after: start, follow }, until)) {
      for (const event of page) {
        if (options.signal?.aborted) return;
        if (event.seq > after && (event.turnId === turnId || event.type === "gap")) yield event;
        if (event.type === "gap") span = await find();
        const isLast = event.turnId === turnId && event.type === "turn.ended";
        if (isLast || event.seq >= (span?.endedSeq ?? Infinity)) return;
      }
    }
  }

  /** Waits for a turn's result, wherever it runs. Undefined if `signal` aborts first. */
  async result(sessionId: string, turnId: string, signal?: AbortSignal): Promise<TurnResult | undefined> {
    const news = this.#news.listen(sessionId, { follow: true, signal });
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
    this.#news.close();
    await connection?.close();
  }

  #pages(sessionId: string, options: EventsOptions, until?: Promise<unknown>): AsyncGenerator<readonly SessionEvent[]> {
    const source = { query: this.query.bind(this), news: this.#news, isClosed: () => !this.#connection };
    return readPages(source, sessionId, options, until);
  }
}

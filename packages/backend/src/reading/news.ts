import { isDeepStrictEqual } from "node:util";
import { deferred, onAbort, type SessionEvent, type SessionInfo, type StoreConnection, toFailure } from "@drover/core";

/** A dead owner says nothing, nor does a prune. So a session that someone waits for is also looked at this often. */
const lookMs = 500;

/** One reader's subscription. */
export interface Listening {
  /** Resolves at the first news after this call. */
  next(): Promise<void>;
  /** A copy of an append of text, if that is the only news since `next` was last called and the store passed them on. */
  appended(): Appended;
  /** The session at the last look. */
  seen(): SessionInfo | "deleted" | undefined;
  wake(): void;
  stop(): void;
}

type Appended = readonly SessionEvent[] | undefined;

interface Watch {
  readonly wakers: Set<(appended?: Appended) => void>;
  readonly stop: () => void;
  seen?: SessionInfo | "deleted";
}

/** Wakes the readers who wait for a session. All who wait for the same one share one watch on the store. */
export class News {
  readonly #look: (sessionId: string) => Promise<SessionInfo>;
  readonly #watches = new Map<string, Watch>();
  #store?: StoreConnection;

  constructor(store: StoreConnection, look: (sessionId: string) => Promise<SessionInfo>) {
    this.#store = store;
    this.#look = look;
  }

  listen(sessionId: string, { follow, signal }: { follow?: boolean; signal?: AbortSignal }): Listening {
    let news = deferred();
    let appended: Appended;
    let isWoken = false;
    function wake(events?: Appended): void {
      appended = isWoken ? undefined : copyOfText(events);
      isWoken = true;
      news.resolve();
    }
    function next(): Promise<void> {
      [news, appended, isWoken] = [deferred(), undefined, false];
      return news.promise;
    }
    const unlisten = onAbort(signal, () => wake());
    const watch = follow && this.#store ? this.#watch(this.#store, sessionId) : undefined;
    watch?.wakers.add(wake);
    const stop = (): void => {
      unlisten();
      if (watch?.wakers.delete(wake) && watch.wakers.size === 0 && this.#watches.delete(sessionId)) watch.stop();
    };
    return { next, appended: () => appended, seen: () => watch?.seen, wake, stop };
  }

  /** Wakes everyone for the last time. */
  close(): void {
    this.#store = undefined;
    for (const { wakers, stop } of this.#watches.values()) {
      stop();
      for (const wake of wakers) wake();
    }
    this.#watches.clear();
  }

  #watch(store: StoreConnection, sessionId: string): Watch {
    const known = this.#watches.get(sessionId);
    if (known) return known;
    const wakeAll = (appended?: Appended): void => watch.wakers.forEach((wake) => wake(appended));
    const look = async (): Promise<void> => {
      const before = watch.seen;
      // After any other failure, the next look tries again.
      watch.seen = await this.#look(sessionId).catch((error: unknown) =>
        toFailure(error, "store").code === "session_not_found" ? "deleted" : before,
      );
      if (!isDeepStrictEqual(before, watch.seen)) wakeAll();
    };
    const unwatch = store.watch(sessionId, wakeAll);
    const timer = setInterval(() => void look(), lookMs).unref();
    const watch: Watch = { wakers: new Set(), stop: () => (unwatch(), clearInterval(timer)) };
    this.#watches.set(sessionId, watch);
    return watch;
  }
}

/** Events other than text share objects with the session's state, so a reader gets those only from the store. */
function copyOfText(events: Appended): Appended {
  return events?.every((event) => "text" in event) ? events.map((event) => ({ ...event })) : undefined;
}

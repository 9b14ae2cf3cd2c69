import type { SessionEvent, StoreConnection } from "@drover/core";
import { z } from "zod";
import { notFound } from "./load-state.ts";
import type { News } from "./news.ts";

/** Which events to read. */
export interface EventsOptions {
  /** Start after this `seq`. Default: 0, the whole log. */
  readonly after?: number;
  /** Wait for more at the end of the log, until the session or the host closes. */
  readonly follow?: boolean;
  /** Ends the iteration, also while it waits. It never affects the session. */
  readonly signal?: AbortSignal;
}

/** Checks `EventsOptions`. */
export const eventsOptionsSchema = z.strictObject({
  after: z.int().nonnegative().optional(),
  follow: z.boolean().optional(),
  signal: z.instanceof(AbortSignal).optional(),
});

/** A host's way to its store. */
export interface PageSource {
  readonly query: <Value>(ask: (store: StoreConnection) => Promise<Value>) => Promise<Value>;
  readonly news: News;
  readonly isClosed: () => boolean;
}

/**
 * A session's events a page at a time, with a `gap` for those that retention has dropped.
 *
 * @param until - Once this resolves, stop following and end at the last stored event.
 */
export async function* readPages(
  source: PageSource,
  sessionId: string,
  options: EventsOptions,
  until?: Promise<unknown>,
): AsyncGenerator<readonly SessionEvent[]> {
  let { after: cursor = 0, follow = false } = options;
  const news = source.news.listen(sessionId, options);
  void until?.then(() => ((follow = false), news.wake()));
  try {
    let known = (await source.query((store) => store.checkpoint(sessionId)))?.info;
    if (!known) throw notFound(sessionId);
    let closed = known.status === "closed" && cursor >= known.lastSeq;
    while (!options.signal?.aborted) {
      // A reader that keeps up need not read back what this host has just written.
      const handed = news.appended()?.[0]?.seq === cursor + 1 ? news.appended() : undefined;
      const more = news.next();
      const seen = news.seen();
      if (seen === "deleted") return;
      // Retention can drop events before we get to them, which only the session's own count then shows.
      if (seen && seen.lastSeq > known.lastSeq) known = seen;
      const last = !follow || closed || source.isClosed();
      const page = handed ?? (await source.query((store) => store.read(sessionId, cursor)));
      const dropped = page[0] ? page[0].seq - 1 : known.lastSeq;
      if (dropped > cursor) {
        yield [{ seq: dropped, at: page[0]?.at ?? known.updatedAt, sessionId, type: "gap", from: cursor + 1 }];
        cursor = dropped;
        closed = known.status === "closed";
      }
      const newest = page.at(-1);
      if (newest) {
        cursor = newest.seq;
        closed = newest.type === "session.closed";
        yield page;
        // What was handed over is the end of the log, until there is more news.
        if (last || !handed) continue;
      }
      if (last) return;
      if (!closed) await more;
    }
  } finally {
    news.stop();
  }
}

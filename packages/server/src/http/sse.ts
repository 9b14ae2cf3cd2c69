import { setImmediate } from "node:timers/promises";
import { onAbort, toFailure, within } from "@drover/core";

/** Gives items until `signal` aborts. If it returns true, an `end` event tells the client not to come back. */
export type Source<Item> = (signal: AbortSignal) => AsyncGenerator<Item, boolean | void>;

/** How a source is served. */
export interface StreamOptions<Item> {
  /** Default: `dataFrame`. */
  readonly frameOf?: (item: Item) => string;
  readonly headers?: Readonly<Record<string, string>>;
  /** Ends the stream. */
  readonly stopping?: AbortSignal;
}

/** The longest silence on a stream. Proxies and clients give up on a response that stays silent. */
export const heartbeatMs = 15_000;
const maxBatchLength = 64 * 1024;

/** Serves each item as an event. They are read only as the client takes them, so one that stalls holds one batch. */
export function eventStream<Item>(source: Source<Item>, options: StreamOptions<Item> = {}): Response {
  const left = new AbortController();
  const chunks = batches(source, left, options);
  const body = new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        const { done, value } = await chunks.next();
        if (done) controller.close();
        else controller.enqueue(Buffer.from(value));
      },
      async cancel() {
        left.abort();
        await chunks.return();
      },
    },
    { highWaterMark: 0 },
  );
  const headers = {
    "content-type": "text/event-stream",
    "cache-control": "no-store, no-transform",
    // Without these, Hono's Node adapter and nginx hold the first chunks back.
    "transfer-encoding": "chunked",
    "x-accel-buffering": "no",
    ...options.headers,
  };
  return new Response(body, { headers });
}

/** An event whose data is a line of text, or else JSON. */
export function dataFrame(item: unknown): string {
  return `data: ${typeof item === "string" ? item : JSON.stringify(item)}\n\n`;
}

async function* batches<Item>(
  source: Source<Item>,
  left: AbortController,
  { frameOf = dataFrame, stopping }: StreamOptions<Item>,
): AsyncGenerator<string, void> {
  const unlisten = onAbort(stopping, () => left.abort());
  const events = source(left.signal);
  let pending: Promise<IteratorResult<Item, boolean | void>> | undefined;
  try {
    // Some servers send the headers only with the first chunk.
    yield ":\n\n";
    while (!left.signal.aborted) {
      let next = await within(heartbeatMs, (pending ??= events.next()));
      let batch = next ? "" : ":\n\n";
      // What is ready within this round of the event loop goes out in one write.
      const round = setImmediate(undefined);
      while (next && !next.done) {
        batch += frameOf(next.value);
        pending = undefined;
        next = await (batch.length < maxBatchLength ? Promise.race([(pending = events.next()), round]) : round);
      }
      if (next?.value && !left.signal.aborted) batch += "event: end\ndata: {}\n\n";
      if (batch) yield batch;
      if (next) return;
    }
  } catch (error) {
    // Otherwise the client would take it for a lost connection, and come back without end.
    const { code } = toFailure(error, "store");
    if (!left.signal.aborted)
      yield `event: error\ndata: ${JSON.stringify({ error: { code, message: "The session's log cannot be read." } })}\n\n`;
  } finally {
    unlisten();
    left.abort();
    await events.return(false);
  }
}

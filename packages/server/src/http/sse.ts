import { setImmediate } from "node:timers/promises";
import { onAbort, type SessionEvent, toFailure, within } from "@drover/core";

/** Gives events until `signal` aborts, and then returns whether the stream is over for good. */
export type EventSource = (signal: AbortSignal) => AsyncGenerator<SessionEvent, boolean>;

const heartbeatMs = 15_000;
const maxBatchLength = 64 * 1024;

/** Serves events. They are read only as the client takes them, so one that stalls holds one batch. */
export function eventStream(source: EventSource, stopping?: AbortSignal): Response {
  const left = new AbortController();
  const chunks = batches(source, left, stopping);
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
  };
  return new Response(body, { headers });
}

async function* batches(
  source: EventSource,
  left: AbortController,
  stopping?: AbortSignal,
): AsyncGenerator<string, void> {
  const unlisten = onAbort(stopping, () => left.abort());
  const events = source(left.signal);
  let pending: Promise<IteratorResult<SessionEvent, boolean>> | undefined;
  try {
    // Some servers send the headers only with the first chunk.
    yield ":\n\n";
    while (!left.signal.aborted) {
      let next = await within(heartbeatMs, (pending ??= events.next()));
      let batch = next ? "" : ":\n\n";
      // What is ready within this round of the event loop goes out in one write.
      const round = setImmediate(undefined);
      while (next && !next.done) {
        batch += `id: ${next.value.seq}\ndata: ${JSON.stringify(next.value)}\n\n`;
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

import { within } from "@drover/core";

const heartbeatMs = 15_000;

/** Sends each item as the data of one server-sent event. It takes the next only when the reader wants it. */
export function framesResponse(
  frames: AsyncGenerator<object | string>,
  headers: Record<string, string> = {},
): Response {
  const encoder = new TextEncoder();
  let pending: Promise<IteratorResult<object | string>> | undefined;
  let isCancelled = false;
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const next = await within(heartbeatMs, (pending ??= frames.next()));
      if (isCancelled) return;
      // An approval can wait for longer than a proxy keeps a silent response.
      if (!next) return controller.enqueue(encoder.encode(":\n\n"));
      pending = undefined;
      if (next.done) return controller.close();
      const data = typeof next.value === "string" ? next.value : JSON.stringify(next.value);
      controller.enqueue(encoder.encode(`data: ${data}\n\n`));
    },
    cancel() {
      isCancelled = true;
      // Not awaited: a generator returns only after its next event.
      frames.return(undefined).catch(() => {});
    },
  });
  return new Response(body, {
    headers: {
      "content-type": "text/event-stream",
      "cache-control": "no-store",
      "x-accel-buffering": "no",
      ...headers,
    },
  });
}

import type { SessionEvent } from "@drover/core";
import { strange } from "./client-error.ts";
import { Line } from "./line.ts";
import { frameParser } from "./sse.ts";
import { backOff, isOutage, parseJson, type Transport } from "./transport.ts";

/** The events at `path`, each once and in order, over as many connections as it takes. */
export async function* follow(
  transport: Transport,
  path: string,
  { after = 0, signal }: { readonly after?: number; readonly signal?: AbortSignal } = {},
): AsyncGenerator<SessionEvent> {
  for (let failures = 0; !signal?.aborted; failures++) {
    const line = new Line(signal, transport.settings.silenceMs);
    try {
      const response = await transport.request(path, line, { accept: "text/event-stream", "last-event-id": `${after}` });
      if (!response.headers.get("content-type")?.startsWith("text/event-stream")) throw strange(response.status);
      const parse = frameParser();
      for await (const piece of line.read(response)) {
        for (const frame of parse(piece)) {
          if (frame.event === "end" || signal?.aborted) return;
          if (frame.event !== "") continue;
          const event: SessionEvent = parseJson(frame.data, response.status);
          if (event.seq <= after) continue;
          after = event.seq;
          failures = 0;
          yield event;
        }
      }
    } catch (error) {
      if (signal?.aborted) return;
      if (!isOutage(error)) throw error;
    } finally {
      line.hangUp();
    }
    transport.report("lost");
    await backOff(failures, signal);
  }
}

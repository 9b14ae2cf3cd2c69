import type { EventsOptions } from "@drover/backend";
import type { SessionEvent } from "@drover/core";
import { refusal, strange } from "./client-error.ts";
import { encodeQuery } from "./encode.ts";
import { Line } from "./line.ts";
import { frameParser } from "./sse.ts";
import { backOff, isOutage, parseJson, type Transport } from "./transport.ts";

/** Which events to read. */
export interface ClientEventsOptions extends Omit<EventsOptions, "follow"> {
  /** `true` waits for more until the session is closed. `always` goes on after that, as it may be opened again. */
  readonly follow?: boolean | "always";
}

/** The events at `path`, each once and in order, over as many connections as it takes. */
export async function* follow(
  transport: Transport,
  path: string,
  { after = 0, follow: mode, signal }: ClientEventsOptions,
): AsyncGenerator<SessionEvent> {
  const target = path + encodeQuery({ after, follow: mode });
  const headers: Record<string, string> = { accept: "text/event-stream" };
  let hasBegun = false;
  for (let failures = 0; !signal?.aborted; failures++) {
    const line = new Line(signal, transport.settings.silenceMs);
    try {
      const response = await transport.request(target, line, headers);
      if (!response.headers.get("content-type")?.startsWith("text/event-stream")) throw strange(response.status);
      hasBegun = true;
      const parse = frameParser();
      for await (const piece of line.read(response)) {
        for (const frame of parse(piece)) {
          if (frame.event === "end" || signal?.aborted) return;
          if (frame.event === "error") throw refusal(response.status, frame.data);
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
    // Only a stream that had begun is resumed: the header also tells the server to wait for a session that it closed.
    if (hasBegun) headers["last-event-id"] = `${after}`;
    transport.report("lost");
    await backOff(failures, signal);
  }
}

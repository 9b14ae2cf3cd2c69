import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { deferred } from "@drover/core";
import type { Delivery } from "./steps.ts";

const textDelta = /"(text_delta|response\.output_text\.delta)"|"(content|text)":"[^"]/;

/**
 * Sends aimock's response on to the agent, as the step asks.
 *
 * @param amend - Changes the JSON of each event.
 * @param finishing - Called just before the last bytes, unless the reply is cut short or the agent has left.
 */
export async function deliver(
  source: Response,
  target: ServerResponse,
  { hold, pause, paceMs, drop }: Delivery,
  { amend, finishing }: { amend: (json: string) => string; finishing: () => void },
): Promise<void> {
  const left = deferred();
  target.once("close", left.resolve);
  const wait = (until: Promise<unknown>): Promise<unknown> => Promise.race([Promise.allSettled([until]), left.promise]);

  const body = await source.text();
  if (hold) await wait(hold);
  for (const name of ["content-type", "retry-after"]) {
    const value = source.headers.get(name);
    if (value !== null) target.setHeader(name, value);
  }
  target.statusCode = source.status;

  const events = body
    .split(/(?<=\n\n)/)
    .map((event) => event.replace(/(?<=^|\ndata: |^data: )\{[^\n]*/, amend))
    // Gemini CLI cannot read an event in which these are not escaped.
    .map((event) => event.replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029"));
  // A reply with no text is paused or cut before its end.
  const firstText = events.findIndex((event) => textDelta.test(event));
  const breakAt = Math.min(firstText === -1 ? Infinity : firstText + 1, events.length - 1);
  for (const [index, event] of events.entries()) {
    if (index === breakAt && pause) await wait(pause);
    if (index > 0 && paceMs) await wait(sleep(paceMs, undefined, { ref: false }));
    if (target.destroyed) return;
    if (index === breakAt && drop) return void target.write("", () => target.destroy());
    if (index === events.length - 1) finishing();
    target.write(event);
  }
  target.end();
}

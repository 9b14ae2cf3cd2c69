import { setTimeout } from "node:timers/promises";
import { parseOptions, type SessionEvent } from "@drover/core";
import type { z } from "zod";
import type { Call } from "./route.ts";
import { type eventsQuery, seq } from "./schemas.ts";
import { dataFrame, eventStream, type Source } from "./sse.ts";

type Query = z.output<typeof eventsQuery>;

/** The library does not follow a closed session, so one is looked at this often to see if it has opened again. */
const lookMs = 250;

/** Serves a session's log. */
export async function sessionEvents(call: Call, query: Query): Promise<Response> {
  const { session } = await call.reach();
  const { follow = "false" } = query;
  const resumed = lastEventId(call);
  let after = resumed ?? query.after ?? 0;

  return logStream(async function* (signal) {
    while (!signal.aborted) {
      for await (const event of session.events({ after, follow: follow !== "false", signal })) {
        after = event.seq;
        // Opening is the one way for a session's reach to grow.
        if (event.type === "session.opened" && typeof (await call.bounds.find(session.id)) !== "object") return false;
        yield event;
      }
      if (follow === "false") return true;
      const found = signal.aborted ? undefined : await call.bounds.find(session.id);
      if (typeof found !== "object") return found === "missing";
      const { status, lastSeq, updatedAt } = found.info;
      if (status !== "closed") return false;
      if (lastSeq > after) continue;
      // A server that stops closes its sessions too. That must not end the stream of a client that comes back.
      if (follow === "true" && (resumed === undefined || updatedAt >= call.startedAt)) return true;
      await setTimeout(lookMs, undefined, { signal }).catch(() => {});
    }
    return false;
  }, call.stopping);
}

/** Serves one turn's events. */
export async function turnEvents(call: Call, query: Query): Promise<Response> {
  const { session, info } = await call.reach();
  const turn = await session.turn(call.param("turnId"));
  const after = lastEventId(call) ?? query.after ?? 0;
  const isLive = info.runningTurnId === turn.id || info.queuedTurnIds.includes(turn.id);
  const follow = query.follow !== "false";

  return logStream(async function* (signal) {
    for await (const event of turn.events({ after, follow, signal })) {
      yield event;
      if (event.type === "turn.ended") return true;
    }
    return !isLive || !follow;
  }, call.stopping);
}

function logStream(source: Source<SessionEvent>, stopping?: AbortSignal): Response {
  return eventStream(source, { stopping, frameOf: (event) => `id: ${event.seq}\n${dataFrame(event)}` });
}

function lastEventId({ request }: Call): number | undefined {
  return parseOptions(seq.optional(), request.headers.get("last-event-id") || undefined, "Last-Event-ID");
}

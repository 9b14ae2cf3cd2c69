import { setTimeout } from "node:timers/promises";
import type { Turn } from "@drover/backend";
import { parseOptions, type SessionEvent } from "@drover/core";
import type { z } from "zod";
import type { Call } from "./route.ts";
import { type eventsQuery, seq } from "./schemas.ts";
import { eventStream } from "./sse.ts";

type Query = z.output<typeof eventsQuery>;

/** The library does not follow a closed session, so one is looked at this often to see if it has opened again. */
const lookMs = 250;

/** Serves a session's log. */
export async function sessionEvents(call: Call, query: Query): Promise<Response> {
  const { session } = await call.reach();
  const { follow = "false" } = query;
  const resumed = lastEventId(call);
  let after = resumed ?? query.after ?? 0;

  return eventStream(async function* (signal) {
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

  return eventStream(async function* (signal) {
    // A turn's own iterator takes no signal, so a live one is followed through the log, which lets go when told.
    const events = isLive ? session.events({ after: Math.max(after, await seqBefore(turn)), follow, signal }) : turn;
    for await (const event of events) {
      if (event.seq > after && (event.turnId === turn.id || event.type === "gap")) yield event;
      if (isEnd(event, turn)) return true;
    }
    return !isLive || !follow;
  }, call.stopping);
}

function isEnd(event: SessionEvent, turn: Turn): boolean {
  return event.type === "turn.ended" && event.turnId === turn.id;
}

async function seqBefore(turn: Turn): Promise<number> {
  for await (const first of turn) return (first.type === "gap" ? first.from : first.seq) - 1;
  return 0;
}

function lastEventId({ request }: Call): number | undefined {
  return parseOptions(seq.optional(), request.headers.get("last-event-id") || undefined, "Last-Event-ID");
}

import type { SessionEvent, TurnSpan } from "@drover/core";
import { z } from "zod";
import type { Database } from "./database.ts";
import { damaged } from "./failures.ts";
import { key, parseColumn } from "./format.ts";
import { type Statement, wakeFollowers } from "./statement.ts";

/** Only the envelope is checked, since a later release may store events that this one does not know. */
const envelope = z.object({ seq: z.int(), type: z.string() });
const eventsSchema = z.array(z.custom<SessionEvent>((value) => envelope.safeParse(value).success));

/** Walks the index row by row, so that a page costs the same wherever it lies in a long log. */
const page = `WITH RECURSIVE page (last_seq, events, bytes) AS (
    SELECT $2::bigint, NULL::text, 0::bigint
    UNION ALL
    SELECT next.last_seq, next.events, bytes + octet_length(next.events) FROM page, LATERAL (
      SELECT * FROM drover.appends WHERE session = $1 AND last_seq > page.last_seq ORDER BY last_seq LIMIT 1
    ) next WHERE bytes < ${1024 * 1024}
  ) SELECT events FROM page WHERE events IS NOT NULL ORDER BY last_seq`;

/** Adds one row for `events`, and notes where turns begin and end. */
export function eventsChange(statement: Statement, events: readonly SessionEvent[]): string {
  const [first, last] = [events[0], events.at(-1)];
  if (!first || !last) return wakeFollowers;
  const numbers = [first.seq, last.seq, Date.parse(last.at)].map((number) => statement.bind(number, "bigint"));
  const json = statement.bind(JSON.stringify(events), "text");
  statement.step("appended", `INSERT INTO drover.appends SELECT session, ${numbers.join()}, ${json} FROM fence`);

  const turns = new Map<string, Partial<TurnSpan>>();
  for (const event of events) {
    if (event.type === "turn.queued") turns.set(event.turnId, { queuedSeq: event.seq });
    if (event.type === "turn.ended") turns.set(event.turnId, { ...turns.get(event.turnId), endedSeq: event.seq });
  }
  if (turns.size === 0) return wakeFollowers;
  const spans = [...turns.values()];
  const columns = [
    statement.bind([...turns.keys()].map(key), "text[]"),
    statement.bind(
      spans.map((span) => span.queuedSeq),
      "bigint[]",
    ),
    statement.bind(
      spans.map((span) => span.endedSeq),
      "bigint[]",
    ),
  ];
  statement.step(
    "noted",
    `INSERT INTO drover.turns SELECT * FROM fence, unnest(${columns.join()}) ON CONFLICT (session, turn)
     DO UPDATE SET queued_seq = coalesce(excluded.queued_seq, turns.queued_seq), ended_seq = excluded.ended_seq`,
  );
  return wakeFollowers;
}

/** A page of events. It stops before a damaged row, so that all that precedes the damage can be read. */
export async function readEvents(db: Database, sessionId: string, after: number): Promise<SessionEvent[]> {
  const found: SessionEvent[] = [];
  for (const [json] of await db.patiently(page, [key(sessionId), after])) {
    const events = parseColumn(eventsSchema, json);
    if (!events && found.length === 0) throw damaged(sessionId, `events after number ${after}`);
    if (!events) break;
    for (const event of events) if (event.seq > after) found.push(event);
  }
  return found;
}

/** Where a turn lies in the log. */
export async function findTurn(db: Database, sessionId: string, turnId: string): Promise<TurnSpan | undefined> {
  const [row] = await db.patiently(
    "SELECT queued_seq, ended_seq FROM drover.turns WHERE session = $1 AND turn = $2 AND queued_seq IS NOT NULL",
    [key(sessionId), key(turnId)],
  );
  return row && { queuedSeq: Number(row[0]), ...(row[1] !== null && { endedSeq: Number(row[1]) }) };
}

import { DroverError, type SessionEvent, type TurnSpan } from "@drover/core";
import { z } from "zod";
import type { Database } from "./database.ts";
import { key, parseColumn } from "./format.ts";
import { type LongTexts, putBack } from "./long-texts.ts";

const pageBytes = 1024 * 1024;

/** Checks only the envelope: a later release may store events that this one does not know. */
const eventsSchema = z.custom<SessionEvent[]>(
  (value) => Array.isArray(value) && value.every((event) => Number.isInteger(event?.seq) && "type" in event),
);

/** The size of everything ever appended to the session `?1`, up to its newest row. */
export const totalBytes = `coalesce(
  (SELECT bytes_before + bytes FROM appends WHERE session = ?1 ORDER BY last_seq DESC LIMIT 1), 0)`;

const insert = `INSERT INTO appends VALUES (?1, ?2, ?3, ?4, ${totalBytes}, octet_length(?5) + ?6, ?5)`;

/** Adds one row for `events`, and notes where turns begin and end. */
export function writeEvents(db: Database, sessionId: string, events: readonly SessionEvent[], texts: LongTexts): void {
  const [first, last] = [events[0], events.at(-1)];
  if (!first || !last) return;
  const session = key(sessionId);
  const shortened = texts.takeOut(events);
  db.run(insert, session, first.seq, last.seq, Date.parse(last.at), JSON.stringify(shortened.events), shortened.bytes);
  for (const event of events) {
    if (event.type === "turn.queued") {
      db.run("INSERT OR REPLACE INTO turns VALUES (?, ?, ?, NULL)", session, key(event.turnId), event.seq);
    } else if (event.type === "turn.ended") {
      db.run("UPDATE turns SET ended_seq = ? WHERE session = ? AND turn = ?", event.seq, session, key(event.turnId));
    }
  }
}

/** A page of events. It stops before a damaged row, so that all that precedes the damage can be read. */
export function readEvents(db: Database, sessionId: string, after: number): SessionEvent[] {
  const page: SessionEvent[] = [];
  // Row by row, because libsql fetches a hundred rows at a time whatever their size.
  for (let cursor = after, bytes = 0; bytes < pageBytes;) {
    const [lastSeq, size, hasLongTexts, json] = db.row(
      `SELECT last_seq, bytes, bytes > octet_length(events), CAST(events AS BLOB) FROM appends
       WHERE session = ? AND last_seq > ? ORDER BY last_seq LIMIT 1`,
      key(sessionId),
      cursor,
    );
    if (lastSeq === undefined) break;
    const events = eventsSchema.safeParse(parseColumn(json)).data;
    if (!events || events.at(-1)?.seq !== lastSeq || (hasLongTexts && !putBack(db, events))) {
      if (page.length > 0) break;
      throw damaged(db, sessionId, `events after number ${cursor}`);
    }
    for (const event of events) if (event.seq > after) page.push(event);
    cursor = Number(lastSeq);
    bytes += Number(size);
  }
  return page;
}

/** Where a turn lies in the log. */
export function findTurn(db: Database, sessionId: string, turnId: string): TurnSpan | undefined {
  const [queuedSeq, endedSeq] = db.row(
    "SELECT queued_seq, ended_seq FROM turns WHERE session = ? AND turn = ?",
    key(sessionId),
    key(turnId),
  );
  if (typeof queuedSeq !== "number") return undefined;
  return typeof endedSeq === "number" ? { queuedSeq, endedSeq } : { queuedSeq };
}

/** The error for a row of one session that cannot be understood. */
export function damaged(db: Database, sessionId: string, part: string): DroverError {
  const message = `Session ${key(sessionId)} in ${db.path} is damaged: its ${part} cannot be read.`;
  return new DroverError("store", `${message} Other sessions are not affected.`);
}

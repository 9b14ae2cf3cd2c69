import { setImmediate as breathe } from "node:timers/promises";
import type { Keep } from "@drover/core";
import type { Database } from "./database.ts";
import { key } from "./format.ts";
import { totalBytes } from "./log.ts";
import { dropTexts } from "./long-texts.ts";

/** Runs a job in a write, provided that the lease still holds. */
export type FencedWrite = <Result>(job: () => Result) => Promise<Result>;

/** How much one transaction drops, so that neither the event loop nor another writer waits for long. */
const step = { rows: 500, bytes: 2 * 1024 * 1024 };

/** From this many bytes on, shrinking the file at once is worth a flush. Less waits for SQLite's next checkpoint. */
const shrinkBytes = 256 * 1024;

/** Drops a session's oldest appends, and gives the number of events in them. */
export async function trim(db: Database, write: FencedWrite, sessionId: string, keep: Keep): Promise<number> {
  let [events, bytes] = [0, 0];
  for (;;) {
    const dropped = await write(() => dropSome(db, key(sessionId), keep));
    if (dropped.events === 0) break;
    events += dropped.events;
    bytes += dropped.bytes;
    await breathe();
  }
  if (bytes >= shrinkBytes) await shrink(db);
  return events;
}

/** Removes a session. A crash on the way leaves it trimmed, but whole. */
export async function deleteSession(db: Database, write: FencedWrite, sessionId: string): Promise<void> {
  await trim(db, write, sessionId, { bytes: 0 });
  await write(() => {
    for (const table of ["appends", "turns", "records", "sessions"])
      db.run(`DELETE FROM ${table} WHERE session = ?`, key(sessionId));
    dropTexts(db, key(sessionId), Number.MAX_SAFE_INTEGER);
  });
}

function dropSome(db: Database, session: string, { since, bytes = Infinity }: Keep): { events: number; bytes: number } {
  const oldest = db.rows(
    `SELECT first_seq, last_seq, last_at, bytes, ${totalBytes} - bytes_before FROM appends
     WHERE session = ?1 AND last_seq <= (SELECT last_seq FROM sessions WHERE session = ?1)
     ORDER BY last_seq LIMIT ${step.rows}`,
    session,
  );
  const sinceMs = since === undefined ? -Infinity : Date.parse(since);
  const dropped = { events: 0, bytes: 0 };
  let through = 0;
  for (const [firstSeq, lastSeq, lastAt, size, sizeFromHere] of oldest) {
    const stays = Number(lastAt) >= sinceMs && Number(sizeFromHere) <= bytes;
    if (stays || dropped.bytes >= step.bytes) break;
    through = Number(lastSeq);
    dropped.events += through - Number(firstSeq) + 1;
    dropped.bytes += Number(size);
  }
  db.run("DELETE FROM appends WHERE session = ? AND last_seq <= ?", session, through);
  dropTexts(db, session, through);
  return dropped;
}

/** Freed pages leave the file only at a checkpoint. This one does what it can without waiting for readers. */
function shrink(db: Database): Promise<void> {
  return db.retry(() => db.exec("PRAGMA store.wal_checkpoint(TRUNCATE)"));
}

import { randomUUID } from "node:crypto";
import type { SessionEvent } from "@drover/core";
import { z } from "zod";
import type { Database } from "./database.ts";
import { key, parseColumn } from "./format.ts";

/** A longer text is stored apart from its event. SQLite takes pieces of this size at twice the speed of one value. */
const pieceLength = 64 * 1024;

/** What stands in for such a text. */
const referenceSchema = z.object({ id: z.string(), length: z.int() });

/**
 * Stores one session's long texts. An answer comes as a delta, as a message and as a result, so the latest text is
 * remembered until its turn ends, and stored only once.
 */
export class LongTexts {
  readonly #db: Database;
  readonly #session: string;
  #latest?: { readonly id: string; readonly text: string; readonly bytes: number };

  constructor(db: Database, sessionId: string) {
    this.#db = db;
    this.#session = key(sessionId);
  }

  /** Gives the events with a reference in place of each long text, and the size of those texts. Call it in a write. */
  takeOut(events: readonly SessionEvent[]): { events: unknown[]; bytes: number } {
    let bytes = 0;
    const shortened = events.map((event) => {
      const holder = holderOf(event);
      const kept = holder && holder.text.length > pieceLength ? this.#keep(holder.text, event.seq) : undefined;
      if (event.type === "turn.ended") this.#latest = undefined;
      if (!kept) return event;
      bytes += kept.bytes;
      const changed = { ...holder, text: { id: kept.id, length: kept.text.length } };
      return holder === event ? changed : { ...event, result: changed };
    });
    return { events: shortened, bytes };
  }

  #keep(text: string, seq: number): { id: string; text: string; bytes: number } {
    const db = this.#db;
    const latest = this.#latest;
    // No row changes if the text has been trimmed since, or its write was rolled back.
    if (latest?.text === text && db.run("UPDATE texts SET last_seq = ? WHERE id = ?", seq, latest.id)) return latest;
    const id = randomUUID();
    db.run("INSERT INTO texts VALUES (?, ?, ?)", id, this.#session, seq);
    for (let start = 0; start < text.length; start += pieceLength) {
      db.run("INSERT INTO pieces VALUES (?, ?, ?)", id, start, JSON.stringify(text.slice(start, start + pieceLength)));
    }
    const [bytes] = db.row("SELECT sum(octet_length(json)) FROM pieces WHERE text = ?", id);
    return (this.#latest = { id, text, bytes: Number(bytes) });
  }
}

/** Puts the long texts back into events that were just parsed, and says whether all of them could be read. */
export function putBack(db: Database, events: readonly SessionEvent[]): boolean {
  let latest: { id: string; text: string } | undefined;
  for (const holder of events.map(holderOf)) {
    const { id, length } = referenceSchema.safeParse(holder?.text).data ?? {};
    if (!holder || id === undefined) continue;
    if (latest?.id !== id) latest = { id, text: readText(db, id) };
    if (latest.text.length !== length) return false;
    Object.assign(holder, { text: latest.text });
  }
  return true;
}

/** Drops the texts that no event after the number `through` refers to. */
export function dropTexts(db: Database, session: string, through: number): void {
  const unused = "FROM texts WHERE session = ? AND last_seq <= ?";
  db.run(`DELETE FROM pieces WHERE text IN (SELECT id ${unused})`, session, through);
  db.run(`DELETE ${unused}`, session, through);
}

/** A damaged piece is left out. */
function readText(db: Database, id: string): string {
  const rows = db.rows("SELECT CAST(json AS BLOB) FROM pieces WHERE text = ? ORDER BY start", id);
  return rows
    .map(([json]) => parseColumn(json))
    .filter((piece) => typeof piece === "string")
    .join("");
}

function holderOf(event: SessionEvent): { readonly text: string } | undefined {
  return event.type === "turn.ended" ? event.result : "text" in event ? event : undefined;
}

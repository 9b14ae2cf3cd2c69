import type { Checkpoint, SessionInfo, SessionQuery } from "@drover/core";
import { z } from "zod";
import type { Database, Value } from "./database.ts";
import { idOrder, key, parseColumn } from "./format.ts";
import { damaged } from "./log.ts";

const envelope = z.object({ id: z.string(), status: z.string(), updatedAt: z.string(), lastSeq: z.int() });
const infoSchema = z.custom<SessionInfo>((value) => envelope.safeParse(value).success);

/** Replaces the session's checkpoint. */
export function writeCheckpoint(db: Database, sessionId: string, { info, state }: Checkpoint): void {
  db.run(
    `INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT DO UPDATE
     SET updated_at = ?3, driver = ?4, cwd = ?5, status = ?6, last_seq = ?7, info = ?8, state = ?9`,
    key(sessionId),
    idOrder(sessionId),
    Date.parse(info.updatedAt),
    key(info.driver),
    key(info.cwd),
    info.status,
    info.lastSeq,
    JSON.stringify(info),
    JSON.stringify(state ?? null),
  );
}

/** The session's checkpoint, if there is such a session. */
export function readCheckpoint(db: Database, sessionId: string): Checkpoint | undefined {
  const row = db.row("SELECT CAST(info AS BLOB), CAST(state AS BLOB) FROM sessions WHERE session = ?", key(sessionId));
  if (row.length === 0) return undefined;
  const info = infoSchema.safeParse(parseColumn(row[0])).data;
  const state = parseColumn(row[1]);
  if (!info || state === undefined) throw damaged(db, sessionId, "checkpoint");
  return { info, state };
}

/** The sessions that match. Damaged ones are passed over, and do not shorten the page. */
export function listSessions(db: Database, query: SessionQuery): SessionInfo[] {
  if (query.status?.length === 0) return [];
  const { sql, values } = select(query);
  const found: SessionInfo[] = [];
  for (let offset = 0; found.length < query.limit;) {
    const wanted = query.limit - found.length;
    const rows = db.rows(sql, ...values, wanted, offset);
    for (const [json] of rows) {
      const info = infoSchema.safeParse(parseColumn(json)).data;
      if (info) found.push(info);
    }
    if (rows.length < wanted) break;
    offset += wanted;
  }
  return found;
}

function select({ driver, cwd, status, updatedBefore, updatedAfter, after }: SessionQuery): {
  sql: string;
  values: Value[];
} {
  const filters: [string, ...Value[]][] = [
    // The column holds JSON, so a name starts with a quote.
    driver === undefined ? [`driver NOT GLOB '"drover:*'`] : ["driver = ?", key(driver)],
  ];
  if (cwd !== undefined) filters.push(["cwd = ?", key(cwd)]);
  if (updatedBefore !== undefined) filters.push(["updated_at < ?", Date.parse(updatedBefore)]);
  if (updatedAfter !== undefined) filters.push(["updated_at > ?", Date.parse(updatedAfter)]);
  if (after) filters.push(["(updated_at, id_order) < (?, ?)", Date.parse(after.updatedAt), idOrder(after.id)]);

  // SQLite merges one ordered index scan for each status, where `IN` would have it sort every match.
  const scans = status
    ? [...new Set(status)].map((each): typeof filters => [...filters, ["status = ?", each]])
    : [filters];
  const selects = scans.map(
    (scan) =>
      `SELECT CAST(info AS BLOB), updated_at, id_order FROM sessions WHERE ${scan.map(([test]) => test).join(" AND ")}`,
  );
  return {
    sql: `${selects.join(" UNION ALL ")} ORDER BY updated_at DESC, id_order DESC LIMIT ? OFFSET ?`,
    values: scans.flat().flatMap(([, ...values]) => values),
  };
}

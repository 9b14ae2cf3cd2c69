import type { Checkpoint, SessionInfo, SessionQuery } from "@drover/core";
import { z } from "zod";
import type { Database } from "./database.ts";
import { damaged } from "./failures.ts";
import { idOrder, key, parseColumn } from "./format.ts";
import type { Statement } from "./statement.ts";

const envelope = z.object({ id: z.string(), updatedAt: z.string(), lastSeq: z.int() });
const infoSchema = z.custom<SessionInfo>((value) => envelope.safeParse(value).success);

/** Replaces the session's checkpoint. */
export function checkpointChange(statement: Statement, sessionId: string, { info, state }: Checkpoint): void {
  const columns = {
    id_order: statement.bind(idOrder(sessionId), "bytea"),
    updated_at: statement.bind(Date.parse(info.updatedAt), "bigint"),
    driver: statement.bind(key(info.driver), "text"),
    cwd: statement.bind(key(info.cwd), "text"),
    status: statement.bind(info.status, "text"),
    last_seq: statement.bind(info.lastSeq, "bigint"),
    info: statement.bind(JSON.stringify(info), "text"),
    state: statement.bind(JSON.stringify(state ?? null), "text"),
  };
  const [names, values] = [Object.keys(columns).join(), Object.values(columns).join()];
  statement.step(
    "saved",
    `INSERT INTO drover.sessions (session, ${names}) SELECT session, ${values} FROM fence
     ON CONFLICT (session) DO UPDATE SET (${names}) = (${values})`,
  );
}

/** The session's checkpoint, if there is such a session. */
export async function readCheckpoint(db: Database, sessionId: string): Promise<Checkpoint | undefined> {
  const [row] = await db.patiently("SELECT info, state FROM drover.sessions WHERE session = $1", [key(sessionId)]);
  if (!row) return undefined;
  const [info, state] = [parseColumn(infoSchema, row[0]), parseColumn(z.unknown(), row[1])];
  if (!info || state === undefined) throw damaged(sessionId, "checkpoint");
  return { info, state };
}

/** The sessions that match. Damaged ones are passed over, and do not shorten the page. */
export async function listSessions(db: Database, query: SessionQuery): Promise<SessionInfo[]> {
  const { driver, cwd, status, updatedBefore, updatedAfter, after, limit } = query;
  const values: unknown[] = [];
  const bind = (value: unknown): string => `$${values.push(value)}`;
  // The column holds JSON, so a name starts with a quote.
  const tests = [driver === undefined ? `driver NOT LIKE '"drover:%'` : `driver = ${bind(key(driver))}`];
  if (cwd !== undefined) tests.push(`cwd = ${bind(key(cwd))}`);
  if (status) tests.push(`status = ANY (${bind(status)})`);
  if (updatedBefore !== undefined) tests.push(`updated_at < ${bind(Date.parse(updatedBefore))}`);
  if (updatedAfter !== undefined) tests.push(`updated_at > ${bind(Date.parse(updatedAfter))}`);
  if (after) tests.push(`(updated_at, id_order) < (${bind(Date.parse(after.updatedAt))}, ${bind(idOrder(after.id))})`);
  const select = `SELECT info FROM drover.sessions WHERE ${tests.join(" AND ")}
    ORDER BY updated_at DESC, id_order DESC LIMIT $${values.length + 1}`;

  for (let wanted = limit; ; wanted *= 2) {
    const rows = await db.patiently(select, [...values, wanted]);
    const found = rows.flatMap(([json]) => parseColumn(infoSchema, json) ?? []);
    if (found.length >= limit || rows.length < wanted) return found.slice(0, limit);
  }
}

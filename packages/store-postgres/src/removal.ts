import type { Keep } from "@drover/core";
import { type Statement, wakeFollowers } from "./statement.ts";

/** Drops the appends before the oldest that may stay, up to the checkpoint. The result is the number of events. */
export function trimChange(statement: Statement, { since, bytes = Infinity }: Keep): string {
  const sinceMs = statement.bind(since === undefined ? -Infinity : Date.parse(since), "float8");
  statement.step(
    "sized",
    `SELECT last_seq, last_at, sum(octet_length(events)) OVER (ORDER BY last_seq DESC) AS bytes
     FROM drover.appends WHERE session = $1`,
  );
  statement.step(
    "kept",
    `SELECT min(last_seq) AS seq FROM sized WHERE last_at >= ${sinceMs} AND bytes <= ${statement.bind(bytes, "float8")}`,
  );
  statement.step(
    "dropped",
    `DELETE FROM drover.appends WHERE session = (SELECT session FROM fence)
     AND last_seq <= least((SELECT seq - 1 FROM kept), coalesce((SELECT last_seq FROM drover.sessions WHERE session = $1), 0))
     RETURNING last_seq - first_seq + 1 AS events`,
  );
  return "(SELECT coalesce(sum(events), 0) FROM dropped)";
}

/** Removes all of the session. */
export function deleteChange(statement: Statement): string {
  for (const table of ["appends", "turns", "records", "sessions"])
    statement.step(`no_${table}`, `DELETE FROM drover.${table} WHERE session = (SELECT session FROM fence)`);
  return wakeFollowers;
}

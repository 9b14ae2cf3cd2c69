import type { RecordPiece } from "@drover/core";
import { z } from "zod";
import type { Database } from "./database.ts";
import { damaged } from "./failures.ts";
import { key, parseColumn } from "./format.ts";
import type { Statement } from "./statement.ts";

/** Saves pieces of the agent's own record, each in place of what its file held from its offset on. */
export function recordChange(statement: Statement, pieces: readonly RecordPiece[]): string {
  // The steps of a statement do not see each other, so pieces that replace one another are settled here.
  const cuts = new Map<string, number>();
  const kept = pieces.toReversed().filter(({ file, offset, data }) => {
    if (offset >= (cuts.get(file) ?? Infinity)) return false;
    cuts.set(file, offset);
    return data.length > 0;
  });
  const names = (files: string[]): string =>
    statement.bind(
      files.map((file) => JSON.stringify(file)),
      "text[]",
    );
  statement.step(
    "replaced",
    `DELETE FROM drover.records USING unnest(${names([...cuts.keys()])}, ${statement.bind([...cuts.values()], "bigint[]")})
     AS cut (file, start)
     WHERE session = (SELECT session FROM fence) AND records.file = cut.file AND records.start >= cut.start`,
  );
  const columns = [
    names(kept.map(({ file }) => file)),
    statement.bind(
      kept.map(({ offset }) => offset),
      "bigint[]",
    ),
    statement.bind(
      kept.map(({ data }) => Buffer.from(data)),
      "bytea[]",
    ),
  ];
  statement.step("added", `INSERT INTO drover.records SELECT * FROM fence, unnest(${columns.join()})`);
  return "true";
}

/** The saved pieces, by file and offset. */
export async function readRecord(db: Database, sessionId: string): Promise<RecordPiece[]> {
  const rows = await db.patiently(
    `SELECT file, start, data FROM drover.records WHERE session = $1 ORDER BY file COLLATE "C", start`,
    [key(sessionId)],
  );
  return rows.map(([name, start, data]) => {
    const file = parseColumn(z.string(), name);
    if (file === undefined || !(data instanceof Uint8Array)) throw damaged(sessionId, "agent's record");
    return { file, offset: Number(start), data: new Uint8Array(data) };
  });
}

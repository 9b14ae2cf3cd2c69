import type { RecordPiece } from "@drover/core";
import { z } from "zod";
import type { Database } from "./database.ts";
import { key, parseColumn } from "./format.ts";
import { damaged } from "./log.ts";

const pieceSchema = z.object({ file: z.string(), offset: z.int(), data: z.instanceof(Uint8Array) });

/** Puts each piece in place of those of its file from its offset on. */
export function writeRecord(db: Database, sessionId: string, pieces: readonly RecordPiece[]): void {
  for (const { file, offset, data } of pieces) {
    const place = [key(sessionId), key(file), offset] as const;
    db.run("DELETE FROM records WHERE session = ? AND file = ? AND start >= ?", ...place);
    if (data.length > 0) db.run("INSERT INTO records VALUES (?, ?, ?, ?)", ...place, Buffer.from(data));
  }
}

/** The saved pieces, by file and then by offset. */
export function readRecord(db: Database, sessionId: string): RecordPiece[] {
  const query = "SELECT CAST(file AS BLOB), start, data FROM records WHERE session = ? ORDER BY file, start";
  return db.rows(query, key(sessionId)).map(([file, offset, data]) => {
    const piece = pieceSchema.safeParse({ file: parseColumn(file), offset, data }).data;
    if (!piece) throw damaged(db, sessionId, "copy of the agent's record");
    return piece;
  });
}

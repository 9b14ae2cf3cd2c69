import { createHash } from "node:crypto";
import type { z } from "zod";

/**
 * A name as it is stored. PostgreSQL's text holds neither a NUL nor a lone surrogate, so it is JSON. An index entry and
 * a notification have a size limit, so the end of a long name is replaced by a hash.
 */
export function key(name: string): string {
  const json = JSON.stringify(name);
  if (json.length <= 200) return json;
  return JSON.stringify(name.slice(0, 20)) + createHash("sha256").update(json).digest("hex");
}

/** Bytes that PostgreSQL sorts as JavaScript sorts the id, whatever the database's collation. */
export function idOrder(id: string): Buffer {
  return Buffer.from(id, "utf16le").swap16();
}

/** Parses a column of JSON text, and gives undefined if it is damaged. */
export function parseColumn<Value>(schema: z.ZodType<Value>, column: unknown): Value | undefined {
  try {
    return schema.parse(JSON.parse(String(column)));
  } catch {
    return undefined;
  }
}

import type { Keep } from "@drover/core";
import { z } from "zod";

/** Which of a session's events to keep. What is dropped shows as a `gap` event. The agent's own record is not touched. */
export interface Retention {
  readonly maxAgeMs?: number;
  /** For each session, as JSON. */
  readonly maxBytes?: number;
}

/** Checks `Retention`. */
export const retentionSchema = z.strictObject({
  maxAgeMs: z.number().nonnegative().optional(),
  maxBytes: z.int().nonnegative().optional(),
});

/** What a retention means now. */
export function keepFor({ maxAgeMs, maxBytes }: Retention): Keep {
  return { since: maxAgeMs === undefined ? undefined : ago(maxAgeMs), bytes: maxBytes };
}

/** The ISO 8601 time this long ago. */
export function ago(milliseconds: number): string {
  return new Date(Math.max(0, Date.now() - milliseconds)).toISOString();
}

import { z } from "zod";

/** Bounds on a turn. Where several apply, the earliest wins. */
export interface Limits {
  /** How long a turn may run, counted from its start. */
  readonly timeoutMs?: number;
  /** How long the agent may be silent. This clock stops while the agent waits for an answer from us. */
  readonly idleTimeoutMs?: number;
  /** When a turn must have ended: a date, or an ISO 8601 time with a zone. */
  readonly deadline?: Date | string;
  /** How many tokens, in and out, may be used: by the turn or, among a session's limits, by all its turns. */
  readonly tokens?: number;
  /** Likewise for cost. An agent that reports none needs `prices`. */
  readonly costUsd?: number;
  /** How long an approval or a question may stay open before it is refused. */
  readonly approvalTimeoutMs?: number;
}

const expectedTime = "expected a Date or an ISO 8601 time with a zone";

/** Checks a point in time, and gives it as ISO 8601 in UTC. */
export const timeSchema = z
  .union([z.date(), z.iso.datetime({ offset: true, error: expectedTime })], expectedTime)
  .transform((time) => new Date(time).toISOString());

/** Checks `Limits`, and makes them plain JSON. */
export const limitsSchema = z.strictObject({
  timeoutMs: z.number().positive().optional(),
  idleTimeoutMs: z.number().positive().optional(),
  tokens: z.number().positive().optional(),
  costUsd: z.number().positive().optional(),
  approvalTimeoutMs: z.number().positive().max(1e13).optional(),
  deadline: timeSchema.optional(),
});

import { realpath } from "node:fs/promises";
import { resolve } from "node:path";
import { DroverError, parseOptions, type SessionInfo, type SessionQuery, timeSchema } from "@drover/core";
import { z } from "zod";
import type { HostParts } from "./host-parts.ts";

/** What `host.list` takes. All filters must hold. */
export interface ListOptions {
  readonly driver?: string;
  readonly cwd?: string;
  readonly status?: SessionInfo["status"] | readonly SessionInfo["status"][];
  readonly updatedBefore?: Date | string;
  readonly updatedAfter?: Date | string;
  /** Default: 50. At most 1,000. */
  readonly limit?: number;
  /** From the page before. */
  readonly cursor?: string;
}

/** Sessions, the latest updated first. */
export interface SessionPage {
  readonly sessions: readonly SessionInfo[];
  /** Present if there are more. */
  readonly cursor?: string;
}

/** The part of a store that a call concerns: sessions, or managed processes. */
export type Scope = Pick<SessionQuery, "driver">;

const status = z.enum(["idle", "running", "waiting", "closed"]);

const listOptionsSchema = z.strictObject({
  driver: z
    .string()
    .refine((name) => !name.startsWith("drover:"), "not a driver")
    .optional(),
  cwd: z.string().optional(),
  status: z
    .union([status.transform((one) => [one]), z.array(status)], "expected idle, running, waiting or closed")
    .optional(),
  updatedBefore: timeSchema.optional(),
  updatedAfter: timeSchema.optional(),
  limit: z.int().min(1).max(1000).default(50),
  cursor: z.string().optional(),
});

/** One page of sessions. Any whose host has died is recovered first, so that none is listed as running for ever. */
export async function listSessions(host: HostParts, scope: Scope, options: ListOptions = {}): Promise<SessionPage> {
  const { cursor, limit, cwd, ...filters } = parseOptions(listOptionsSchema, options, "list()");
  const { reader } = host;
  // Such a filter would pass over a session that only looks busy.
  if (filters.status?.includes("idle") && cursor === undefined) await recoverAll(host, scope);
  const query = {
    ...filters,
    ...scope,
    cwd: cwd && (await realpath(cwd).catch(() => resolve(cwd))),
    after: cursor === undefined ? undefined : placeOf(cursor),
    limit: limit + 1,
  };
  const rows = await reader.query((store) => store.list(query));
  const current = await Promise.all(
    rows
      .slice(0, limit)
      .map(async (row) => (row.status === "running" || row.status === "waiting" ? reader.info(row.id) : row)),
  );
  const sessions = current.filter((info) => filters.status?.includes(info.status) ?? true);
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return last ? { sessions, cursor: Buffer.from(`${last.updatedAt} ${last.id}`).toString("base64url") } : { sessions };
}

/** Recovers every session whose host has died. */
export async function recoverAll(host: HostParts, scope: Scope): Promise<void> {
  for await (const { id } of everySession(host, { ...scope, status: ["running", "waiting"] }))
    await host.reader.current(id);
}

/** All sessions that match, a page at a time. */
export async function* everySession(
  { reader }: HostParts,
  query: Omit<SessionQuery, "limit">,
): AsyncGenerator<SessionInfo> {
  let after: SessionInfo | undefined;
  do {
    const page = await reader.query((store) => store.list({ ...query, after, limit: 500 }));
    yield* page;
    after = page.at(-1);
  } while (after);
}

function placeOf(cursor: string): SessionQuery["after"] {
  const [, updatedAt, id] = /^(\d{4}-\S+Z) (.+)$/s.exec(Buffer.from(cursor, "base64url").toString()) ?? [];
  if (updatedAt && id) return { updatedAt, id };
  throw new DroverError("invalid_options", 'list(): "cursor" must come from an earlier page.');
}

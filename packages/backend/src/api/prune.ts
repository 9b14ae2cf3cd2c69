import { DroverError, parseOptions, type SessionInfo } from "@drover/core";
import { z } from "zod";
import type { HostParts } from "./host-parts.ts";
import { everySession, recoverAll, type Scope } from "./list.ts";
import { ago, keepFor, type Retention, retentionSchema } from "./retention.ts";

/** What `host.prune` takes. It never touches a session that is running or waiting for an answer. */
export interface PruneOptions {
  /** Deletes the sessions that have not changed for this long, and whose agent is not up. */
  readonly olderThanMs?: number;
  /** Drops old events from the sessions that stay. Default: the host's. */
  readonly retention?: Retention;
  /** Only says which sessions would be deleted. */
  readonly dryRun?: boolean;
}

/** What a prune removed. */
export interface Pruned {
  readonly deleted: readonly string[];
  readonly droppedEvents: number;
}

const pruneOptionsSchema = z.strictObject({
  olderThanMs: z.number().nonnegative().optional(),
  retention: retentionSchema.optional(),
  dryRun: z.boolean().optional(),
});

/** Deletes old sessions and events. */
export async function pruneSessions(host: HostParts, scope: Scope, options: PruneOptions = {}): Promise<Pruned> {
  const {
    olderThanMs,
    retention = host.config.retention,
    dryRun,
  } = parseOptions(pruneOptionsSchema, options, "prune()");
  if (olderThanMs === undefined && !retention) {
    throw new DroverError("invalid_options", "prune() needs olderThanMs or retention: nothing is deleted by default.");
  }
  await recoverAll(host, scope);
  const cutOff = olderThanMs === undefined ? "" : ago(olderThanMs);
  const keep = retention && !dryRun ? keepFor(retention) : undefined;
  const deleted: string[] = [];
  let droppedEvents = 0;

  const prune = async ({ id, updatedAt }: SessionInfo): Promise<void> => {
    if (updatedAt > cutOff && !keep) return;
    const runner = host.ownership.peek(id);
    if (runner && !runner.isAtWork) await runner.release();
    const dropped = await host.ownership.borrow(id, async (lease) => {
      // It may have changed since it was listed.
      const now = (await host.store.checkpoint(id))?.info;
      if (!now || !atRest.includes(now.status)) return 0;
      if (now.updatedAt > cutOff) return keep ? lease.trim(keep) : 0;
      if (!dryRun) await lease.delete().then(() => host.ownership.unstored.delete(id));
      deleted.push(id);
      return 0;
    });
    droppedEvents += dropped ?? (keep ? await host.ownership.command(id, "trim", keep) : 0);
  };

  for await (const info of everySession(host, { ...scope, status: atRest })) await prune(info);
  return { deleted, droppedEvents };
}

const atRest: readonly SessionInfo["status"][] = ["idle", "closed"];

import { DroverError } from "@drover/core";
import type { HostFlags } from "../flags.ts";
import { withHost } from "../host.ts";
import { report } from "../terminal/report.ts";

/** The flags of `drover prune`. */
export interface PruneFlags extends HostFlags {
  readonly olderThan?: number;
  readonly maxAge?: number;
  readonly maxBytes?: number;
  readonly dryRun?: boolean;
}

/** `drover prune` */
export async function pruneCommand(flags: PruneFlags): Promise<number> {
  const { olderThan: olderThanMs, maxAge: maxAgeMs, maxBytes, dryRun } = flags;
  const retention = (maxAgeMs ?? maxBytes) === undefined ? undefined : { maxAgeMs, maxBytes };
  if (olderThanMs === undefined && !retention) {
    throw new DroverError("invalid_options", "Say what to remove, with --older-than, --max-age or --max-bytes.");
  }
  const pruned = await withHost(flags, (host) => host.prune({ olderThanMs, retention, dryRun }));

  const lines = pruned.deleted.map((id) => `${dryRun ? "would delete" : "deleted"} ${id}`);
  if (pruned.droppedEvents > 0) lines.push(`dropped ${pruned.droppedEvents} events`);
  if (dryRun && retention) lines.push("would drop any events beyond the limit; a dry run does not count them");
  return report(flags, pruned, lines.join("\n") || "nothing to remove");
}

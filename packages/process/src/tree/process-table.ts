import type { Identity, ProcessEntry } from "./process-entry.ts";
import { procfs } from "./procfs.ts";
import { ps } from "./ps.ts";

const source = process.platform === "linux" ? procfs : ps;

let latest: Promise<unknown> = Promise.resolve();
let waiting: { since: number; readonly table: Promise<ProcessEntry[]> } | undefined;

/**
 * The running processes, from a scan that begins after this call. Callers that wait at the same time share one, so
 * closing many sessions does not cost a scan for each.
 *
 * @param since - Processes that started earlier may be left out.
 */
export function listProcesses(since: number): Promise<ProcessEntry[]> {
  waiting ??= { since, table: latest.then(scan) };
  waiting.since = Math.min(waiting.since, since);
  latest = waiting.table.then(
    () => {},
    () => {},
  );
  return waiting.table;
}

function scan(): Promise<ProcessEntry[]> {
  const since = waiting?.since ?? 0;
  waiting = undefined;
  return source.list(since);
}

/** Identifies a direct child. Call it in the tick of the spawn, before the child can have been reaped. */
export function identify(pid: number): Identity {
  return { pid, start: source.startOf(pid) };
}

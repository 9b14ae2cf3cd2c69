import { closeSync, openSync, readdirSync, readSync } from "node:fs";
import { setImmediate, setTimeout } from "node:timers/promises";
import type { ProcessEntry, ProcessSource } from "./process-entry.ts";
import { readTags } from "./tags.ts";

/** Processes on Linux. Reads are synchronous, which is several times cheaper for such small files, but come in slices. */
export const procfs: ProcessSource = { list, startOf: (pid) => readStat(pid)?.start ?? 0 };

const processesPerSlice = 64;
const mostPasses = 4;

async function list(since: number): Promise<ProcessEntry[]> {
  const entries = new Map<number, ProcessEntry>();
  const settled = new Set<number>();
  // A listing is no snapshot. A daemon can fork and exit behind it, so list again until nothing is new.
  for (let pass = 0; pass < mostPasses; pass++) {
    const pids = readdirSync("/proc")
      .map(Number)
      .filter((pid) => pid > 0 && !settled.has(pid));
    if (pids.length === 0) break;
    let retry = false;
    for (const [index, pid] of pids.entries()) {
      if (index % processesPerSlice === processesPerSlice - 1) await setImmediate();
      const stat = readStat(pid);
      const wanted = stat?.running && stat.start >= since;
      const environment = wanted ? read(`/proc/${pid}/environ`) : undefined;
      if (wanted) entries.set(pid, { ...stat, tags: readTags(environment ?? "") });
      // The environment also reads as empty in the middle of an exec.
      if (environment === "") retry = true;
      else settled.add(pid);
    }
    if (retry) await setTimeout(1);
  }
  return [...entries.values()];
}

function readStat(pid: number): (Omit<ProcessEntry, "tags"> & { running: boolean }) | undefined {
  const stat = read(`/proc/${pid}/stat`);
  if (!stat) return undefined;
  // The name, field 2 in proc(5), may hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 20);
  const field = (position: number): number => Number(fields[position - 3]);
  // A zombie is only waiting to be reaped, unless other threads than its first are still there.
  const running = !/[ZX]/.test(fields[0] ?? "") || field(20) > 1;
  return { pid, parent: field(4), leader: field(6), start: field(22), running };
}

const scratch = Buffer.allocUnsafe(16 * 1024);

/** Undefined if the process has gone or is not ours to see. Any other failure must not pass for that. */
function read(path: string): string | undefined {
  let file: number | undefined;
  try {
    file = openSync(path, "r");
    let text = "";
    for (let size = scratch.length; size === scratch.length;) {
      size = readSync(file, scratch);
      text += scratch.toString("latin1", 0, size);
    }
    return text;
  } catch (error) {
    if (error instanceof Error && "code" in error && /^(ENOENT|ESRCH|EACCES|EPERM)$/.test(String(error.code))) return;
    throw error;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

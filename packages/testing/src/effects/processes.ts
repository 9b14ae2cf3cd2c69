import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

/** A running process. */
export interface LiveProcess {
  readonly pid: number;
  readonly command: string;
}

/**
 * The processes with `marker` in their command line or environment. An offline agent's `home` is a marker for the agent
 * and all that it starts. The calling process is left out.
 */
export async function liveProcesses(marker: string): Promise<LiveProcess[]> {
  if (marker === "") throw new RangeError("An empty marker would match every process.");
  const all = process.platform === "linux" ? fromProc() : await fromPs();
  return all
    .filter(({ pid, command, env }) => pid !== process.pid && (command.includes(marker) || env.includes(marker)))
    .map(({ pid, command }) => ({ pid, command }));
}

/** Resolves once no process has `marker`. Rejects with a list of those that are left after `timeoutMs`. */
export async function processesGone(marker: string, timeoutMs = 10_000): Promise<void> {
  let left: LiveProcess[] = [];
  const describe = (): string => left.map(({ pid, command }) => `${pid} ${command}`).join("; ");
  await until(
    async () => (left = await liveProcesses(marker)).length === 0,
    () => `Still running: ${describe()}`,
    timeoutMs,
  );
}

/** Resolves with the processes that have `marker`, once there are any. Rejects after `timeoutMs`. */
export async function processesStarted(marker: string, timeoutMs = 30_000): Promise<LiveProcess[]> {
  let found: LiveProcess[] = [];
  await until(
    async () => (found = await liveProcesses(marker)).length > 0,
    () => `No process has ${marker}`,
    timeoutMs,
  );
  return found;
}

/** Polls, since the system announces neither the start nor the end of a process that is not our child. */
async function until(holds: () => Promise<boolean>, complaint: () => string, timeoutMs: number): Promise<void> {
  const deadline = performance.now() + timeoutMs;
  while (!(await holds())) {
    if (performance.now() >= deadline) throw new Error(`${complaint()} (after ${timeoutMs} ms)`);
    await sleep(25);
  }
}

type Row = LiveProcess & { readonly env: string };

/** Synchronous, so that the list is close to one moment and a process that is about to end is still in it. */
function fromProc(): Row[] {
  const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
  return pids.map((pid) => ({ pid, command: procFile(pid, "cmdline"), env: procFile(pid, "environ") }));
}

/** Empty for a zombie, a process that has just ended, and another user's environment. */
function procFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8").replaceAll("\0", " ").trim();
  } catch {
    return "";
  }
}

async function fromPs(): Promise<Row[]> {
  const list = async (...flags: string[]): Promise<Map<number, string>> => {
    const { stdout } = await promisify(execFile)("ps", [...flags, "-axww", "-o", "pid=,command="], {
      maxBuffer: 2 ** 28,
    });
    return new Map([...stdout.matchAll(/^ *(\d+) (.*)$/gm)].map(([, pid, text]) => [Number(pid), text!]));
  };
  // With -E the environment follows the command, and must not end up in a message.
  const [commands, environments] = await Promise.all([list(), list("-E")]);
  return [...commands].map(([pid, command]) => ({ pid, command, env: environments.get(pid) ?? "" }));
}

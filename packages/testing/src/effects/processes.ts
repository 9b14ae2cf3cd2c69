import { execFile } from "node:child_process";
import { readdir, readFile } from "node:fs/promises";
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
  const all = process.platform === "linux" ? await fromProc() : await fromPs();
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

async function fromProc(): Promise<Row[]> {
  const pids = (await readdir("/proc")).map(Number).filter(Number.isInteger);
  // A process can end meanwhile or belong to another user. Both files of a zombie are empty.
  const read = (pid: number, file: string): Promise<string> => readFile(`/proc/${pid}/${file}`, "utf8").catch(() => "");
  const rows: Row[] = [];
  for (const pid of pids) {
    const [command, env] = await Promise.all([read(pid, "cmdline"), read(pid, "environ")]);
    rows.push({ pid, command: command.replaceAll("\0", " ").trim(), env });
  }
  return rows;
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

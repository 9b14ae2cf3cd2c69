import { uptime } from "node:os";
import { setTimeout } from "node:timers/promises";
import { listProcesses } from "./process-table.ts";
import { selectMembers } from "./track.ts";
import type { ProcessEntry } from "./process-entry.ts";
import { hostTag } from "./watchdog.ts";

/** Waits up to `timeoutMs` for the watched commands to end, and says whether they did. It signals nothing. */
export type CommandsGone = (timeoutMs: number) => Promise<boolean>;

/** Covers the coarseness of start times, and the time that the agent's report of a command took to arrive. */
const slackMs = 1000;

/**
 * Follows the commands that a supervised agent started in the last `ageMs`: its children that lead a session of their
 * own, and all that those started. Call it before the agent is told to stop them, while each still has its parent. It
 * finds nothing if the pid is not that of a supervised process, as when the agent runs in a container.
 */
export async function watchCommands(agentPid: number, ageMs: number): Promise<CommandsGone> {
  const earliestMs = ageMs + slackMs;
  // Linux counts starts in hundredths of a second since boot.
  const since = process.platform === "linux" ? uptime() * 100 - earliestMs / 10 : Date.now() - earliestMs;
  let members: ProcessEntry[] = [];

  async function areGone(): Promise<boolean> {
    const table = await listProcesses(since);
    const shells = shellsOf([agentPid], table).filter(({ start }) => start >= since);
    members = selectMembers(table, "none", [...members, ...shells]);
    return members.length === 0;
  }

  await areGone();
  return (timeoutMs) => until(areGone, timeoutMs);
}

/**
 * Like `watchCommands`, for an agent that is told to stop `count` of its commands and keeps the others running. They
 * are gone once so many have ended, each with all that it started.
 */
export async function watchSomeCommands(agentPid: number, count: number): Promise<CommandsGone> {
  const before = await listProcesses(0);
  // Behind a launcher or npm's wrapper, the agent is another process in the same session.
  const parents = before.filter(({ leader }) => leader === agentPid).map(({ pid }) => pid);
  const commands = shellsOf(parents, before).map((shell) => selectMembers(before, "none", [shell]));
  const staying = Math.max(0, commands.length - count);

  async function areGone(): Promise<boolean> {
    const table = await listProcesses(0);
    const left = commands.map((members) => selectMembers(table, "none", members)).filter(({ length }) => length > 0);
    // One that has lost its shell is on its way out, whoever asked for that.
    return left.length <= staying && left.every((members) => shellsOf(parents, members).length > 0);
  }

  return (timeoutMs) => until(areGone, timeoutMs);
}

function shellsOf(parents: readonly number[], table: readonly ProcessEntry[]): ProcessEntry[] {
  return table.filter(
    ({ pid, parent, leader, tags }) => parents.includes(parent) && leader === pid && tags.includes(hostTag),
  );
}

async function until(holds: () => Promise<boolean>, timeoutMs: number): Promise<boolean> {
  const deadline = performance.now() + timeoutMs;
  for (let pauseMs = 2; !(await holds()); pauseMs = Math.min(2 * pauseMs, 50)) {
    if (performance.now() >= deadline) return false;
    await setTimeout(pauseMs);
  }
  return true;
}

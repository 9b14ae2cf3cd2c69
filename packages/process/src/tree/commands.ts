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

  async function look(): Promise<number> {
    const table = await listProcesses(since);
    const shells = table.filter(
      ({ pid, parent, leader, start, tags }) =>
        parent === agentPid && leader === pid && start >= since && tags.includes(hostTag),
    );
    members = selectMembers(table, "none", [...members, ...shells]);
    return members.length;
  }

  await look();
  return async (timeoutMs) => {
    const deadline = performance.now() + timeoutMs;
    for (let pauseMs = 2; (await look()) > 0; pauseMs = Math.min(2 * pauseMs, 50)) {
      if (performance.now() >= deadline) return false;
      await setTimeout(pauseMs);
    }
    return true;
  };
}

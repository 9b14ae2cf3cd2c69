import { setTimeout } from "node:timers/promises";
import type { ProcessEntry } from "./process-entry.ts";
import type { Tree } from "./track.ts";

/** The default time between SIGTERM and SIGKILL. */
export const defaultKillGraceMs = 2000;

/** What outlasts SIGKILL by this long is stuck in the kernel, or belongs to another user. */
const killWaitMs = 2000;

/** Ends a tree: SIGTERM, up to `graceMs` of waiting, then SIGKILL. Gives the pids that survived even that. */
export async function clearTree(tree: Tree, graceMs: number): Promise<number[]> {
  let members = await tree();

  async function repeat(forMs: number, act: () => void): Promise<void> {
    const deadline = performance.now() + forMs;
    for (let pauseMs = 2; members.length > 0; pauseMs = Math.min(2 * pauseMs, 50)) {
      act();
      await setTimeout(Math.max(0, Math.min(pauseMs, deadline - performance.now())));
      members = await tree();
      if (performance.now() >= deadline) return;
    }
  }

  let asked = new Set<number>();
  await repeat(graceMs, () => {
    // A newcomer may be the clean-up of a process that was asked to end, so it is spared while any of those runs.
    if (members.some(({ pid }) => asked.has(pid))) return;
    asked = new Set(members.map(({ pid }) => pid));
    signalAll(members, "SIGTERM");
    signalAll(members, "SIGCONT");
  });
  await repeat(killWaitMs, () => signalAll(members, "SIGKILL"));
  return members.map(({ pid }) => pid);
}

function signalAll(members: readonly ProcessEntry[], signal: NodeJS.Signals): void {
  // Oldest first: an agent that saw its command die before it was told to stop would go on to its next step.
  for (const { pid } of members.toSorted((first, second) => first.start - second.start)) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has just gone, or is not ours to signal. The next look tells which.
    }
  }
}

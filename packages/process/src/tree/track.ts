import type { Identity, ProcessEntry } from "./process-entry.ts";
import { listProcesses } from "./process-table.ts";

/** Gives the members of a tree that are running now. */
export type Tree = () => Promise<ProcessEntry[]>;

/**
 * Follows the processes that carry `tag`, the `roots`, and every child and session of those. A member stays one from
 * look to look, also after it has lost its parent.
 *
 * @param since - No member started before this.
 */
export function trackTree(tag: string, roots: readonly Identity[] = [], since = 0): Tree {
  let known = roots;
  return async () => {
    const table = await listProcesses(since);
    const members = selectMembers(table, tag, known);
    // A dead leader still names its session, since the system holds a pid back while a session goes by it.
    const leaders = new Set(members.map((member) => member.leader));
    const running = new Set(members.map((member) => member.pid));
    known = [...members, ...known.filter(({ pid }) => leaders.has(pid) && !running.has(pid))];
    return members;
  };
}

/** Picks a tree out of the process table. A known pid counts only while no other process has taken it. */
export function selectMembers(table: readonly ProcessEntry[], tag: string, known: readonly Identity[]): ProcessEntry[] {
  const others = table.filter(({ pid }) => pid !== process.pid);
  const starts = new Map(table.map(({ pid, start }) => [pid, start]));
  const dependants = new Map<number, number[]>();
  for (const { pid, parent, leader } of others) {
    for (const above of [parent, leader]) {
      if (!dependants.get(above)?.push(pid)) dependants.set(above, [pid]);
    }
  }

  const tagged = others.filter(({ tags }) => tags.includes(tag));
  const unchanged = known.filter(({ pid, start }) => (starts.get(pid) ?? start) === start);
  const pids = new Set([...tagged, ...unchanged].map(({ pid }) => pid));
  // Iterating a set also visits what is added on the way.
  for (const pid of pids) for (const below of dependants.get(pid) ?? []) pids.add(below);
  return others.filter(({ pid }) => pids.has(pid));
}

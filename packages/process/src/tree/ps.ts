import { execFile, execFileSync } from "node:child_process";
import { promisify } from "node:util";
import type { ProcessEntry, ProcessSource } from "./process-entry.ts";
import { readTags } from "./tags.ts";

const options = { env: { LC_ALL: "C", TZ: "UTC" }, encoding: "utf8", maxBuffer: Infinity } as const;

/** Processes on macOS, which has no `/proc`. `-E` adds each one's environment to its command. */
export const ps: ProcessSource = {
  async list() {
    const columns = ["pid", "ppid", "pgid", "state", "lstart", "command"].flatMap((column) => ["-o", `${column}=`]);
    return parsePs((await promisify(execFile)("/bin/ps", ["-axwwE", ...columns], options)).stdout);
  },
  startOf(pid) {
    return toStart(execFileSync("/bin/ps", ["-o", "lstart=", "-p", String(pid)], options));
  },
};

/** Reads the listing, and leaves out zombies. */
export function parsePs(listing: string): ProcessEntry[] {
  const rows = listing.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z\s]\S* +(\w+ +\w+ +\d+ [\d:]+ \d+)(.*)$/gm);
  return Array.from(rows, ([, pid, parent, leader, started = "", command = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    leader: Number(leader),
    start: toStart(started),
    tags: readTags(command),
  }));
}

function toStart(started: string): number {
  return Date.parse(`${started.trim()} UTC`);
}

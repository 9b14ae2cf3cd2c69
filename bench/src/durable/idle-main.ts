// Runs a turn in each of some sessions, perhaps releases them, and prints what the process holds more than before.
import { createHook } from "node:async_hooks";
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { brief } from "../fake/speech.ts";
import type { Site } from "../stage/stage.ts";
import { hostAt, say } from "./host.ts";

const { site, count, release }: { site: Site; count: number; release: boolean } = JSON.parse(process.argv[2]!);

// `process.getActiveResourcesInfo` would miss a timer that does not keep the process alive.
const timers = new Set<number>();
createHook({
  init: (id, type) => {
    if (type === "Timeout") timers.add(id);
  },
  destroy: (id) => void timers.delete(id),
}).enable();

const host = await hostAt(site);
// The first session makes Node and SQLite open what they keep for good.
await (await useSession()).close();
const before = await held();
for (let index = 0; index < count; index++) {
  const session = await useSession();
  if (release) await session.release();
}
const after = await held();
await host.close();
console.log(
  JSON.stringify({
    Processes: after.processes,
    Timers: after.timers,
    Descriptors: after.descriptors - before.descriptors,
  }),
);

async function useSession(): ReturnType<typeof host.open> {
  const session = await host.open({ cwd: site.cwd });
  await say(session, brief);
  return session;
}

async function held(): Promise<{ processes: number; timers: number; descriptors: number }> {
  await sleep(200);
  // Node reports the end of a timer, also of that one, a turn of the loop later.
  await new Promise(setImmediate);
  await new Promise(setImmediate);
  const own = { timers: timers.size, descriptors: readdirSync("/dev/fd").length };
  const children = spawnSync("pgrep", ["-P", String(process.pid)], { encoding: "utf8" });
  if (children.error) throw children.error;
  return { ...own, processes: children.stdout.split("\n").length - 1 };
}

// Keeps 200 sessions busy on one host, and fails if a turn goes wrong or anything leaks. See docs/load.md.
import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createHost, type Session } from "@drover/backend";
import { claude } from "@drover/driver-claude";
import { sqliteStore } from "@drover/store-sqlite";
import { liveProcesses, workspace } from "@drover/testing";
import { auditLog } from "./audit.ts";
import { descriptors, type Sample, sample, trends } from "./gauges.ts";
import { pick, plays, seeded } from "./plays.ts";

const sessionCount = 200;
const sampleCount = 40;
const longestPauseMs = 10_000;
/** For opening, the last turns, the audit and closing. Beyond it, something hangs. */
const graceMs = 120_000;
/** Node opens a few on first use, and keeps them. */
const lastingDescriptors = 10;

const seed = process.env.SOAK_SEED ?? "1";
const seconds = Number(process.argv[2] ?? 600);
if (!(seconds >= 10 && seconds <= 86_400)) {
  console.error("Usage: npm run soak -- [SECONDS], from 10 to 86400");
  process.exit(2);
}

const faults: string[] = [];
const played = new Map(plays.map(({ name }) => [name, 0]));
const running = new Set<string>();
let ended = 0;
setTimeout(giveUp, seconds * 1000 + graceMs).unref();

const site = await workspace();
const folder = site.cwd;
const executable = join(folder, "agent.sh");
await copyFile(new URL("../../src/soak/agent.sh", import.meta.url), executable);
const descriptorsBefore = descriptors();
const host = await createHost({
  drivers: { claude: claude({ executable, baseEnv: { PATH: process.env.PATH, HOME: folder } }) },
  store: sqliteStore(join(folder, "store.db")),
  approve: () => "wait",
  onEvent({ type }) {
    if (type === "turn.ended") ended++;
  },
});
const sessions: Session[] = [];
for (let index = 0; index < sessionCount; index++) sessions.push(await host.open({ id: `s${index}`, cwd: folder }));

console.log(`${sessionCount} sessions for ${seconds} s, seed ${seed}`);
const cpuBefore = process.cpuUsage();
const start = performance.now();
const end = start + seconds * 1000;
const [samples, ...counts] = await Promise.all([watch(), ...sessions.map(keepBusy)]);
const { user, system } = process.cpuUsage(cpuBefore);
const cores = (user + system) / 1000 / (performance.now() - start);

for (const [index, session] of sessions.entries()) faults.push(...(await auditLog(session, counts[index]!)));
await host.close();
const left = await liveProcesses(folder);
const descriptorsAfter = descriptors();
await site.close();

const sent = counts.reduce((sum, count) => sum + count, 0);
console.log(`Turns: ${sent} sent, ${ended} ended`);
if (ended !== sent) faults.push("not every turn ended exactly once");
for (const [name, count] of played) console.log(`  ${name}: ${count}`);
for (const { name, quarters, flat } of trends(samples)) {
  console.log(`${name}, by quarter: ${quarters.map((value) => Number(value.toFixed(1))).join(", ")}`);
  if (!flat) faults.push(`"${name}" is not flat`);
}
console.log(`Host CPU: ${cores.toFixed(2)} cores`);
console.log(`Descriptors: ${descriptorsBefore} before the host, ${descriptorsAfter} after it`);
if (descriptorsAfter > descriptorsBefore + lastingDescriptors) faults.push("descriptors are left open");
console.log(`Processes left: ${left.length}`);
if (left.length > 0) faults.push(`processes are left: ${left.map(({ pid }) => pid).join(", ")}`);
console.log(faults.length === 0 ? "Passed" : `Failed:\n${faults.join("\n")}`);
process.exitCode = faults.length === 0 ? 0 : 1;

/** Plays turns until the time is up or one goes wrong, and gives their number. */
async function keepBusy(session: Session): Promise<number> {
  const random = seeded(`${seed}/${session.id}`);
  for (let count = 0; ; count++) {
    const pauseMs = random() * longestPauseMs;
    if (performance.now() + pauseMs > end) return count;
    await sleep(pauseMs);
    const { name, play } = pick(random);
    const id = `${session.id}-${count}`;
    played.set(name, played.get(name)! + 1);
    running.add(id);
    try {
      await play(session, id, random);
    } catch (error) {
      faults.push(`turn ${id}, ${name}: ${String(error)}`);
      await session.interrupt();
      return count + 1;
    } finally {
      running.delete(id);
    }
  }
}

async function watch(): Promise<Sample[]> {
  const taken: Sample[] = [];
  while (taken.length < sampleCount) {
    await sleep(Math.max(0, start + ((end - start) * taken.length) / sampleCount - performance.now()));
    taken.push(await sample(folder));
  }
  return taken;
}

function giveUp(): never {
  console.log([`Failed: out of time. Turns still open: ${[...running].join(", ") || "none"}`, ...faults].join("\n"));
  process.exit(1);
}

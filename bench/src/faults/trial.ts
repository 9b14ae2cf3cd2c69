import { fork } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdtemp, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { liveProcesses } from "@drover/testing";
import { z } from "zod";
import type { Contender } from "./contender.ts";
import { type Behaviour, promptedFile, secretName } from "./script.ts";

const reportSchema = z.object({ answer: z.string(), error: z.string(), ended: z.boolean() }).partial();

/** What the library told its caller. `ended` is set once the call has returned or thrown. */
export type Report = z.infer<typeof reportSchema>;

/** What one trial showed. */
export interface Observation extends Report {
  /** Whether a process of the agent was running after the grace period. */
  readonly left: boolean;
  readonly sawSecret: boolean;
}

const startMs = 60_000;
const turnMs = 15_000;
const graceMs = 8000;

/** Runs one turn in a host process of its own, on `node`. A host whose agent keeps working is killed. */
export async function trial(contender: Contender, behaviour: Behaviour, node: string): Promise<Observation> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), "drover-fault-")));
  const host = fork(program("host"), [contender.name, await writeAgent(folder, contender, behaviour)], {
    execPath: node,
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, TMPDIR: folder, [secretName]: "canary" },
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  const report: Report = {};
  host.on("message", (message) => Object.assign(report, reportSchema.parse(message)));
  const agentGone = async (): Promise<boolean> => (await liveProcesses(folder)).every(({ pid }) => pid === host.pid);

  try {
    const prompted = join(folder, promptedFile);
    await within(startMs, () => existsSync(prompted) || report.ended === true || host.exitCode !== null);
    if (!existsSync(prompted)) throw new Error(`${contender.name} sent no prompt: ${report.error ?? "no error"}`);

    if (behaviour === "keep-working") host.kill("SIGKILL");
    else await within(turnMs, () => report.ended === true);
    const told = { ...report };
    const checksLeft = behaviour === "keep-working" || behaviour === "daemon";
    const left = checksLeft && !(await within(graceMs, agentGone));
    return { ...told, left, sawSecret: (await readFile(prompted, "utf8")).split("\n").includes(secretName) };
  } finally {
    await clear(folder);
  }
}

function program(name: string): string {
  return fileURLToPath(new URL(`${name}-main.js`, import.meta.url));
}

/** The script holds its own settings, since some libraries pass on neither arguments nor variables. */
async function writeAgent(folder: string, { wire }: Contender, behaviour: Behaviour): Promise<string> {
  const path = join(folder, "agent.mjs");
  const lines = [
    `#!${process.execPath}`,
    `process.argv.splice(2, 0, ...${JSON.stringify([wire, behaviour, folder])});`,
    `await import(${JSON.stringify(program("agent"))});`,
  ];
  await writeFile(path, lines.join("\n"), { mode: 0o700 });
  return path;
}

/** Kills each process that names the folder, which only this trial's do, and removes it. */
async function clear(folder: string): Promise<void> {
  const cleared = await within(graceMs, async () => {
    const found = await liveProcesses(folder);
    for (const { pid } of found) {
      try {
        process.kill(pid, "SIGKILL");
      } catch {
        // It ended after the listing. Any other cause shows in the next one.
      }
    }
    return found.length === 0;
  });
  if (!cleared) throw new Error(`Processes that name ${folder} could not be stopped.`);
  await rm(folder, { recursive: true });
}

/** Whether `holds` came true in time. */
async function within(ms: number, holds: () => boolean | Promise<boolean>): Promise<boolean> {
  const deadline = performance.now() + ms;
  while (!(await holds())) {
    if (performance.now() > deadline) return false;
    await sleep(200);
  }
  return true;
}

// Prints the memory of a live session that has had one turn, in the host and in each real agent. It needs Linux, the
// flag --expose-gc, and the address of a PostgreSQL database.
import { readFileSync } from "node:fs";
import { createHost } from "@drover/backend";
import type { Driver } from "@drover/core";
import { claude } from "@drover/driver-claude";
import { codex } from "@drover/driver-codex";
import { postgresStore } from "@drover/store-postgres";
import { liveProcesses } from "@drover/testing";
import { Quiz } from "../stage/quiz.ts";
import { openStage } from "../stage/stage.ts";

const count = 5;

const stage = await openStage();
try {
  await measure("claude");
  await measure("codex");
} finally {
  await stage[Symbol.asyncDispose]();
}

async function measure(agent: "claude" | "codex"): Promise<void> {
  const { executable, env, cwd } = await stage.site(agent);
  const driver: Driver = { claude, codex }[agent]({ executable, baseEnv: env });
  const host = await createHost({ drivers: { [agent]: driver }, store: postgresStore(process.argv[2] ?? "") });
  stage.defer(() => host.close());
  const addSession = async (): Promise<void> => {
    const question = new Quiz().next();
    const turn = await (await host.open({ cwd })).send(question.prompt);
    question.check((await turn.result).text);
  };
  // The first session loads what the host keeps for good.
  await addSession();
  const before = heap();
  for (let index = 0; index < count; index++) await addSession();
  const hostKb = Math.round((heap() - before) / count / 1024);
  const processes = await liveProcesses(env.HOME ?? "");
  const megabytes = (field: string): number =>
    Math.round(processes.reduce((sum, { pid }) => sum + kilobytes(pid, field), 0) / (count + 1) / 1024);
  const figures = {
    hostKb,
    processes: processes.length / (count + 1),
    rssMb: megabytes("Rss"),
    pssMb: megabytes("Pss"),
  };
  console.log(agent, JSON.stringify(figures));
  await host.close();
}

function heap(): number {
  if (!globalThis.gc) throw new Error("Run node with --expose-gc.");
  globalThis.gc();
  return process.memoryUsage().heapUsed;
}

function kilobytes(pid: number, field: string): number {
  return Number(new RegExp(`^${field}: +(\\d+)`, "m").exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))?.[1]);
}

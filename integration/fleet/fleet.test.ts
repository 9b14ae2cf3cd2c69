import { fork } from "node:child_process";
import { once } from "node:events";
import { readlink } from "node:fs/promises";
import { join } from "node:path";
import { createHost } from "@drover/backend";
import { claude } from "@drover/driver-claude";
import { postgresStore } from "@drover/store-postgres";
import { liveProcesses, offlineModel, processesGone, workspace } from "@drover/testing";
import { expect, onTestFinished, test } from "vitest";
// @boundaries-ignore: a dependency on that package would put Temporal in the default install.
import { bundle, connect } from "../../packages/temporal/test/fixtures/rig.js";
import { root } from "../support/checkout.ts";
import { collect, ofType } from "../support/crash/log.ts";
import { startPostgres, startTemporal } from "./servers.ts";

const never = new Promise(() => {});
const patiently = { timeout: 200_000 };

async function closing(starting) {
  const started = await starting;
  onTestFinished(() => started.close());
  return started;
}

async function forkWorker(model, settings) {
  const { options, home } = await model.agent("claude", "codex");
  const child = fork(join(root, "packages/temporal/test/fixtures/worker.js"), { execArgv: [] });
  const exited = once(child, "exit");
  const kill = async () => (child.kill("SIGKILL"), await exited, processesGone(home));
  onTestFinished(kill);
  child.send({ ...settings, options });
  expect((await Promise.race([once(child, "message"), exited]))[0]).toBe("ready");
  const stored = [];
  child.on("message", (event) => stored.push(event));
  return { home, stored, kill, stop: () => (child.disconnect(), exited) };
}

test("20 sessions on two workers outlive a killed worker and a database restart", { timeout: 400_000 }, async () => {
  const [postgres, { address }, model, { code }] = await Promise.all([
    closing(startPostgres()),
    closing(startTemporal()),
    closing(offlineModel()),
    bundle(),
  ]);
  const sessions = await Promise.all(
    Array.from({ length: 20 }, async (_, index) => ({
      id: `s${index}`,
      driver: index % 2 ? "codex" : "claude",
      cwd: (await closing(workspace({ git: true }))).cwd,
    })),
  );
  const settings = { address, taskQueue: "fleet", workflowBundle: { code }, database: postgres.url };
  const workers = await Promise.all([forkWorker(model, settings), forkWorker(model, settings)]);
  const client = await connect(address);
  onTestFinished(() => client.connection.close());

  /** The workers that have a process in this workspace. */
  async function workersIn(cwd) {
    const found = [];
    for (const worker of workers) {
      const pids = (await liveProcesses(worker.home)).map(({ pid }) => pid);
      const folders = await Promise.all(pids.map((pid) => readlink(`/proc/${pid}/cwd`).catch(() => "")));
      if (folders.includes(cwd)) found.push(worker);
    }
    return found;
  }

  // The model leaves each session's second turn hanging until both faults have struck.
  let isOver = false;
  const working = new Map();
  const owners = [];
  for (const { id, cwd } of sessions) {
    model.on(`Work on ${id}.`, async () => {
      const reply = isOver ? { text: "Worked." } : { text: "This reply is cut off halfway through.", pause: never };
      const found = await workersIn(cwd);
      owners.push(found.length);
      working.set(id, found[0]);
      return reply;
    });
  }
  const handles = await Promise.all(
    sessions.map((session) => {
      const prompts = [`The word is okapi-${session.id}.`, `Work on ${session.id}.`, `Recall ${session.id}.`];
      const args = [{ ...session, portable: true }, prompts, { workerTimeoutMs: 6000 }];
      return client.workflow.start("converse", { taskQueue: "fleet", workflowId: session.id, args });
    }),
  );
  const finished = Promise.all(handles.map((handle) => handle.result()));
  const until = (condition) => Promise.race([finished, expect.poll(condition, patiently).toBe(true)]);
  const on = (worker) => sessions.filter(({ id }) => working.get(id) === worker);

  await until(() => working.size === 20);
  const [doomed, survivor] = workers.toSorted((a, b) => on(b).length - on(a).length);
  const moved = on(doomed);
  expect(new Set(moved.map(({ driver }) => driver)).size).toBe(2);
  await doomed.kill();
  await until(() => on(survivor).length === 20);
  await postgres.restart(() => (isOver = true));
  const results = await finished;

  await processesGone(survivor.home, 0);
  expect(await survivor.stop()).toEqual([0, null]);
  expect(new Set(owners)).toEqual(new Set([1]));

  const host = await closing(createHost({ drivers: { claude: claude() }, store: postgresStore(postgres.url) }));
  for (const [index, session] of sessions.entries()) {
    const { id } = session;
    expect(results[index], id).toMatchObject([
      { status: "completed", turnId: "t0" },
      { status: "completed", text: "Worked." },
      { status: "completed", turnId: "t2" },
    ]);
    const recalled = JSON.stringify((await model.received(`Recall ${id}.`)).messages);
    expect(recalled).toContain(`okapi-${id}.`);
    expect(recalled).toContain("cut off by a restart");
    expect(
      model.requests.filter(({ prompt }) => prompt.includes(`Work on ${id}.`) && !prompt.includes("cut off")),
    ).toHaveLength(1);

    const log = await collect((await host.session(id)).events());
    expect(log.map(({ seq }) => seq)).toEqual(log.map((_, place) => place + 1));
    expect(ofType(log, "gap")).toEqual([]);
    const ids = ["t0", "t1", "t1~1", ...(moved.includes(session) ? ["t1~2"] : []), "t2"];
    const bounds = log.filter(({ type }) => type === "turn.queued" || type === "turn.ended");
    expect(
      bounds.map(({ turnId }) => turnId),
      id,
    ).toEqual(ids.flatMap((turnId) => [turnId, turnId]));
    const written = workers.flatMap(({ stored }) => stored.filter(({ sessionId }) => sessionId === id));
    expect(new Set(written.map(({ seq }) => seq)).size).toBe(written.length);
  }
});

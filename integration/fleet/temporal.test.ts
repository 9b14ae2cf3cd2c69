// The activities and the workflow helper on a real Temporal server. The agent is scripted, to fail on demand.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import { createHost, DroverError, memoryStore } from "@drover/backend";
import { deferred } from "@drover/core";
import { scriptedDriver, workspace } from "@drover/testing";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
// @boundaries-ignore: a dependency on that package would put Temporal in the default install.
import { bundle, connect, startWorker } from "../../packages/temporal/test/fixtures/rig.js";
import { root } from "../support/checkout.ts";
import { collect, ofType } from "../support/crash/log.ts";
import { startTemporal } from "./servers.ts";

let server, client, workflowBundle;
beforeAll(async () => {
  [server, workflowBundle] = await Promise.all([startTemporal(), bundle()]);
  client = await connect(server.address);
});
afterAll(async () => {
  await client?.connection.close();
  await server?.close();
});

const poll = (read) => expect.poll(read, { timeout: 60_000 });
const hang = (_prompt, turn) => turn.hang();
const publish = (_prompt, turn) =>
  turn.tool({ name: "shell", kind: "command", ask: { kind: "command", title: "npm publish" } });

/** One session, with a worker to run it and a host to look on. */
async function rig({ onTestFinished }, script) {
  const id = randomUUID();
  const driver = scriptedDriver(script);
  const options = { drivers: { driver }, store: memoryStore(), approve: () => "wait" as const };
  const observer = await createHost(options);
  onTestFinished(() => observer.close());
  const events = async (type) => ofType(await collect((await observer.session(id)).events()), type);
  async function addWorker() {
    const host = await createHost(options);
    const stop = await startWorker({ address: server.address, taskQueue: id, workflowBundle, host });
    onTestFinished(stop);
    return { host, stop };
  }
  const start = (prompts, turn = {}, session = {}) =>
    client.workflow.start("converse", {
      taskQueue: id,
      workflowId: id,
      args: [session, prompts, { workerTimeoutMs: 3000, ...turn }],
    });
  const first = async (type) => (await poll(() => events(type)).not.toEqual([]), (await events(type))[0]);
  return { driver, events, first, start, addWorker, ...(await addWorker()) };
}

const failureOf = (handle) => handle.result().then(expect.unreachable, (error) => error.cause.cause);

test("turns stay on one worker, run once for each id, and keep long text out of the history", async (context) => {
  const { driver, start, addWorker } = await rig(context, ["x".repeat(500_000), "Two."]);
  await addWorker();
  const handle = await start(["One", "Two"]);
  const results = await handle.result();
  expect(results).toMatchObject([{ truncated: true }, { text: "Two.", truncated: false }]);
  const history = await handle.fetchHistory();
  expect(JSON.stringify(history).length).toBeLessThan(100_000);
  const turns = history.events
    .map((event) => event.activityTaskScheduledEventAttributes)
    .filter((task) => task?.activityType.name === "droverTurn");
  expect(turns[1].taskQueue.name).toBe(turns[0].taskQueue.name);

  expect(await (await start(["One", "Two"])).result()).toEqual(results);
  expect(driver.prompts).toHaveLength(2);
});

test("a turn heartbeats its cursor, takes a steer, and is interrupted by a cancel", async (context) => {
  const { events, first, start } = await rig(context, hang);
  const handle = await start(["Wait"]);
  const { seq } = await first("turn.started");
  await poll(async () => {
    const [{ heartbeatDetails }] = (await handle.describe()).raw.pendingActivities;
    const cursor = JSON.parse(Buffer.from(heartbeatDetails.payloads[0].data).toString());
    return cursor.turnId === "t0" && cursor.seq >= seq;
  }).toBe(true);

  const { delivery } = await handle.executeUpdate("drover.steer", { args: ["Use pnpm"] });
  expect(await events("steer.requested")).toMatchObject([{ input: [{ text: "Use pnpm" }] }]);
  expect(await events("steer.resolved")).toMatchObject([{ delivery }]);

  await handle.cancel();
  await expect(handle.result()).rejects.toThrow(/cancelled/);
  expect((await first("turn.ended")).result).toMatchObject({ turnId: "t0", reason: "cancelled" });
});

test("a rate limit is waited out until retryAt", async (context) => {
  let retryAt;
  const limited = () => {
    retryAt = new Date(Date.now() + 2000).toISOString();
    throw new DroverError("rate_limited", "Slow down.", { retryAt });
  };
  const { events, start } = await rig(context, [limited, (prompt) => prompt]);
  const [result] = await (await start(["Fix it"])).result();
  expect(result).toMatchObject({ turnId: "t0~1", text: expect.stringMatching(/cut off by a limit.*Fix it$/s) });
  expect((await events("turn.ended"))[0].result.error.retryAt).toBe(retryAt);
  expect(Date.parse((await events("turn.queued"))[1].at)).toBeGreaterThanOrEqual(Date.parse(retryAt));
});

test("auth, invalid_options and spent continuations are final", async (context) => {
  const fail = (code) => (_prompt, turn) => turn.fail(code);
  const { driver, start } = await rig(context, [fail("auth"), fail("overloaded")]);
  const final = (type) => ({ type, nonRetryable: true });
  expect(await failureOf(await start(["Hi"], {}, { colour: "red" }))).toMatchObject(final("invalid_options"));
  expect(await failureOf(await start(["Hi"]))).toMatchObject(final("auth"));
  expect(await failureOf(await start(["Hi"], { id: "b", maxContinuations: 0 }))).toMatchObject(final("overloaded"));
  expect(driver.prompts).toHaveLength(2);
});

test("a worker's shutdown is no cancel: another worker continues the turn", async (context) => {
  const { driver, events, start, addWorker, stop } = await rig(context, [hang, (prompt) => prompt]);
  const handle = await start(["Fix it"]);
  await poll(() => driver.prompts).toHaveLength(1);
  await stop();
  await addWorker();
  expect(await handle.result()).toMatchObject([
    { turnId: "t0~1", text: expect.stringMatching(/cut off by a restart.*Fix it$/s) },
  ]);
  expect((await events("turn.ended"))[0].result.reason).toBe("closed");
});

test("whatever a call says when its host closes under it, another worker takes the turn", async (context) => {
  const { driver, start, addWorker, host, stop } = await rig(context, "Done.");
  const [starting, open] = [deferred(), driver.open.bind(driver)];
  driver.open = async ({ signal }) => {
    driver.open = open;
    starting.resolve();
    await once(signal, "abort");
    throw new DroverError("agent_exited", "The start was called off.");
  };
  const handle = await start(["Fix it"]);
  await starting.promise;
  await host.close();
  await Promise.all([stop(), addWorker()]);
  expect(await handle.result()).toMatchObject([{ text: "Done." }]);
});

test("an update decides an approval, also one whose turn was cut off", async (context) => {
  const { events, first, start, addWorker, stop } = await rig(context, [publish, publish, publish]);
  const handle = await start(["Publish", "Publish again"]);
  const decide = ({ request }, decision) => handle.executeUpdate("drover.decide", { args: [request.id, decision] });
  await decide(await first("approval.requested"), "deny");
  await poll(() => events("approval.requested")).toHaveLength(2);
  await stop();
  await addWorker();
  await poll(() => events("session.opened")).toHaveLength(2);
  await expect(decide({ request: { id: "unknown" } }, "allow")).rejects.toThrow();
  expect(await events("turn.queued")).toHaveLength(2);

  await decide((await events("approval.requested"))[1], "allow");
  const results = await handle.result();
  const [, , continued, ...more] = await events("turn.queued");
  expect([continued.options.continues, ...more]).toMatchObject([{ turnId: "t1", decision: "allow" }]);
  expect(results).toMatchObject([{ denied: 1 }, { status: "completed", denied: 0, turnId: continued.turnId }]);
});

test("the example runs", async () => {
  const { stdout } = await execa("node", [join(root, "packages/temporal/example/main.js"), server.address]);
  expect(stdout).toContain("I added hello.txt.\nhello.txt: hello");
});

test("the package passes publint and attw", async () => {
  await using folder = await workspace();
  const tarball = folder.path("temporal.tgz");
  const run = execa({ cwd: join(root, "packages/temporal"), preferLocal: true, all: true, reject: false });
  for (const command of [
    ["pnpm", "pack", "--out", tarball],
    ["publint", "run", tarball, "--strict"],
    ["attw", tarball, "--profile", "esm-only"],
  ]) {
    const { exitCode, all } = await run`${command}`;
    expect(exitCode, all).toBe(0);
  }
});

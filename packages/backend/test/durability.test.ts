import { deferred } from "@drover/core";
import { scriptedDriver } from "@drover/testing";
import { expect, onTestFinished, test } from "vitest";
import { createHost, memoryStore } from "../src/index.ts";
import { recall } from "../src/features/recall.ts";
import { collect, echoOrHang, eventOf, resultOf, setup } from "./setup.ts";

const command = (text, description = "") => ({
  kind: "command",
  title: text,
  command: text,
  input: { text, description },
});
const wait = () => "wait";

async function secondHost({ store, driver }, options = {}) {
  const host = await createHost({ drivers: { agent: driver }, store, ...options });
  onTestFinished(() => host.close());
  return host;
}

test("a second host sends, follows, decides and interrupts through the owner", async () => {
  const first = await setup([(_, turn) => turn.ask(command("make")), echoOrHang], { host: { approve: wait } });
  const other = await secondHost({ ...first, driver: scriptedDriver() });
  const same = await other.open({ id: first.session.id });
  await expect(other.open({ id: same.id, model: "another" })).rejects.toMatchObject({ code: "session_busy" });

  const turn = await same.send("go", { id: "t1" });
  const { request } = await eventOf(turn, "approval.requested");
  expect(await same.approvals()).toEqual([request]);
  expect((await same.decide(request.id, "allow")).id).toBe("t1");
  expect(await turn.result).toMatchObject({ text: "allow" });
  await expect(same.decide(request.id, "deny")).rejects.toThrow(/no open approval/);

  const hanging = await same.send("hang");
  expect(await hanging.wait({ timeoutMs: 1 })).toBeUndefined();
  await same.interrupt();
  expect(await hanging.wait({ timeoutMs: 0 })).toMatchObject({ reason: "cancelled" });
  await same.close();
  expect(first.driver.connections.map(({ isOpen }) => isOpen)).toEqual([false]);
});

test("a turn id is idempotent, and collects the result later", async () => {
  const { session, driver } = await setup(echoOrHang);
  const twice = await Promise.all([session.send("a", { id: "t" }), session.send("a", { id: "t" })]);
  const results = await Promise.all(
    [...twice, await session.send("a", { id: "t" }), await session.turn("t")].map((turn) => turn.result),
  );
  expect(results.map(({ text }) => text)).toEqual(Array(4).fill("echo a"));
  expect(driver.prompts).toHaveLength(1);
  await expect(session.send("b", { id: "t" })).rejects.toThrow(/another input/);
  await expect(session.turn("u")).rejects.toMatchObject({ code: "session_not_found" });
});

test("an approval outlives its host, and a late grant covers exactly that action, once", async () => {
  const retry = async (_, turn) => {
    const answers = [];
    for (const action of [command("make all"), command("make", "other words"), command("make")])
      answers.push(await turn.ask(action));
    return answers.join();
  };
  const first = await setup([(_, turn) => turn.ask(command("make")), retry], { host: { approve: wait } });
  const cutOff = await first.session.send("go", { limits: { timeoutMs: 60_000 } });
  const { request } = await eventOf(cutOff, "approval.requested");
  await first.host.close();
  expect(await cutOff.result).toMatchObject({ reason: "closed" });

  const lacking = await (await secondHost(first, { drivers: {} })).session(first.session.id);
  await expect(lacking.decide(request.id, "allow")).rejects.toThrow(/no driver "agent"/);

  const same = await (await secondHost(first)).session(first.session.id);
  expect([(await same.info()).status, await same.approvals()]).toEqual(["waiting", [request]]);
  const next = await same.decide(request.id, "allow");
  expect(await next.result).toMatchObject({ text: "deny,allow,deny" });
  expect(first.driver.prompts[1].text).toMatch(/make.*approved/s);
  const { options } = await eventOf(next, "turn.queued");
  expect(options).toMatchObject({
    continues: { turnId: cutOff.id },
    limits: { timeoutMs: expect.closeTo(59_000, -4) },
  });
});

test("an approval expires as a denial, also with no host up, and then runs nothing", async () => {
  const first = await setup((_, turn) => turn.ask(command("make")), { host: { approve: wait } });
  const expired = await resultOf(first.session, "a", { limits: { approvalTimeoutMs: 10 } });
  expect(expired).toMatchObject({ text: "deny", denied: [{ command: "make" }] });

  await eventOf(await first.session.send("b", { limits: { approvalTimeoutMs: 300 } }), "approval.requested");
  await first.host.close();
  const same = await (await secondHost(first)).session(first.session.id);
  await expect.poll(() => same.approvals()).toEqual([]);
  expect(first.driver.prompts).toHaveLength(2);
});

test("F34: a snapshot taken mid-turn restores as host_lost, and goes on", async () => {
  const { session, driver } = await setup(echoOrHang);
  const [running, waiting] = [await session.send("hang"), await session.send("later")];
  await eventOf(running, "text.delta");
  const snapshot = JSON.parse(JSON.stringify(await session.snapshot()));

  const host = await secondHost({ store: memoryStore(), driver });
  await expect(host.restore({ ...snapshot, events: snapshot.events.slice(0, -1) })).rejects.toThrow(/incomplete/);
  await expect(host.restore({ ...snapshot, format: 2 })).rejects.toThrow(/reads format 1/);
  const restored = await host.restore(snapshot);
  await expect(host.restore(snapshot)).rejects.toThrow(/already exists/);
  expect(await (await restored.turn(running.id)).result).toMatchObject({ reason: "host_lost", text: "so far" });
  expect(await (await restored.turn(waiting.id)).result).toMatchObject({ reason: "host_lost" });
  expect(await resultOf(restored, "on")).toMatchObject({ text: "echo on" });
  expect(driver.opened[1].resume).toBe(driver.connections[0].agentSessionId);
});

/** A driver whose steers end as `outcome` says. */
function steerable(outcome) {
  const inner = scriptedDriver(echoOrHang);
  return { id: "s", open: async (options) => ({ ...(await inner.open(options)), steer: outcome }) };
}

test.each([
  ["injected", "injected", 0],
  ["unknown", "unknown", 0],
  ["rejected", "queued", 1],
])("a steer that the driver calls %s is %s", async (outcome, delivery, queued) => {
  const { session } = await setup("", { host: { drivers: { agent: steerable(async () => outcome) } } });
  await session.send("hang");
  expect(await session.steer("more")).toMatchObject({ delivery });
  expect((await session.info()).queuedTurnIds).toHaveLength(queued);
});

test("a steer with no turn to join becomes one, unless an interrupt overtook it", async () => {
  const verdict = deferred();
  const { session } = await setup("", { host: { drivers: { agent: steerable(() => verdict.promise) } } });
  expect(await (await session.steer("idle")).turn.result).toMatchObject({ text: "echo idle" });

  await eventOf(await session.send("hang"), "text.delta");
  const [steered, interrupted] = [session.steer("late"), session.interrupt()];
  setImmediate(() => verdict.resolve("rejected"));
  await interrupted;
  expect(await (await steered).turn.result).toMatchObject({ reason: "preceding_turn" });
});

test("a fork starts from the original until it has a record of its own", async () => {
  const inner = scriptedDriver();
  const forks = [];
  const agent = { ...inner, fork: ({ resume, ...options }) => (forks.push(resume), inner.open(options)) };
  const { session } = await setup("", { host: { drivers: { agent } }, open: { model: "m" } });
  await resultOf(session, "a");
  const fork = await session.fork({ id: "copy" });
  await fork.release();
  await resultOf(fork, "b");
  await fork.release();
  await resultOf(fork, "c");
  expect(forks).toEqual(Array(2).fill(inner.connections[0].agentSessionId));
  expect(inner.opened.at(-1)).toMatchObject({ model: "m", resume: inner.connections[2].agentSessionId });

  const plain = await setup("", { host: { drivers: { agent: { ...inner, fork: undefined } } } });
  await resultOf(plain.session, "a");
  await expect(plain.session.fork()).rejects.toMatchObject({ code: "unsupported" });
});

test("history comes from the log where the agent has none", async () => {
  const { session } = await setup("", {
    host: {
      drivers: {
        agent: {
          id: "h",
          open: async (options) => ({ ...(await scriptedDriver(echoOrHang).open(options)), history: undefined }),
        },
      },
    },
  });
  await resultOf(session, "a");
  await resultOf(session, "never sent", { signal: AbortSignal.abort() });
  expect(await session.history()).toEqual([
    { role: "user", text: "a" },
    { role: "assistant", text: "echo a" },
  ]);
});

test("exclusive keeps a second session out of the workspace until the first is released", async () => {
  const { host, session, space } = await setup("", { open: { exclusive: true } });
  await expect(host.open({ cwd: space.cwd, exclusive: true })).rejects.toMatchObject({ code: "session_busy" });
  await session.release();
  await host.open({ cwd: space.cwd, exclusive: true });
  expect(await resultOf(session, "a")).toMatchObject({ error: { code: "session_busy" } });
});

test("list filters and pages; prune and retention leave a running session alone", async () => {
  const { host, session, space } = await setup(echoOrHang, { open: { id: "busy" } });
  await session.send("hang");
  for (const id of ["a", "b", "c"]) {
    const other = await host.open({ id, cwd: space.outside });
    await resultOf(other, id, { id: "t" });
    if (id !== "c") await other.close();
  }
  const first = await host.list({ cwd: space.outside, limit: 2 });
  const second = await host.list({ cwd: space.outside, limit: 2, cursor: first.cursor });
  expect([...first.sessions, ...second.sessions].map(({ id }) => id)).toEqual(["c", "b", "a"]);
  expect(second.cursor).toBeUndefined();
  expect((await host.list({ status: "running" })).sessions).toMatchObject([{ id: "busy", title: "hang" }]);

  await expect(host.prune()).rejects.toThrow(/nothing is deleted by default/);
  expect((await host.prune({ olderThanMs: 0, dryRun: true })).deleted).toEqual(["b", "a"]);
  expect(await host.prune({ olderThanMs: 0, retention: { maxBytes: 0 } })).toMatchObject({ deleted: ["b", "a"] });
  const trimmed = await host.session("c");
  expect(await collect(trimmed.events())).toMatchObject([
    { type: "gap", from: 1, seq: (await trimmed.info()).lastSeq },
  ]);
  await expect((await trimmed.send("c", { id: "t" })).result).rejects.toThrow(/no longer stored/);
  expect(await resultOf(trimmed, "on")).toMatchObject({ text: "echo on" });
  expect((await collect(session.events()))[0].seq).toBe(1);
});

test("a host's retention applies when a session is released", async () => {
  const { session } = await setup("OK.", { host: { retention: { maxBytes: 600 } } });
  await resultOf(session, "a");
  await session.release();
  expect((await collect(session.events()))[0].type).toBe("gap");
});

test("a follower that retention or a prune overtakes gets a gap, and ends", async () => {
  const first = await setup("OK.", { host: { retention: { maxBytes: 0 } }, open: { keepAlive: false } });
  const same = await (await secondHost(first)).session(first.session.id);
  const events = same.events({ follow: true })[Symbol.asyncIterator]();
  await events.next();
  await resultOf(first.session, "a");
  await first.session.release();
  const rest = collect({ [Symbol.asyncIterator]: () => events });
  const turnless = await eventOf(same, "gap");
  await first.host.prune({ olderThanMs: 0 });
  expect(turnless.from).toBe(1);
  expect((await rest).map(({ type }) => type)).not.toContain("turn.ended");
});

test("the task of a turn that was cut off can be recalled from the log", async () => {
  const inner = scriptedDriver([(_, turn) => turn.ask(command("publish")), "Done."]);
  const store = memoryStore();
  const connection = await store.open();
  const first = await setup("", { host: { drivers: { agent: inner }, store, approve: wait } });
  const turn = await first.session.send("Release version 2");
  await eventOf(turn, "approval.requested");
  await first.host.close();
  expect((await recall(connection, first.session.id, turn.id)).map(({ text }) => text).join("")).toMatch(
    /The task was:\s+Release version 2/,
  );
});

import { setImmediate } from "node:timers/promises";
import { deferred, DroverError } from "@drover/core";
import { scriptedDriver } from "@drover/testing";
import { expect, test, vi } from "vitest";
import { createHost, memoryStore, run } from "../src/index.ts";
import { collect, echoOrHang, eventOf, resultOf, setup } from "./setup.ts";

const count = (_, turn) => `${turn.history.length}`;

test("F12: after a death the turn fails, and the next resumes with the stored settings", async () => {
  const open = { access: "workspace-write", model: "m", instructions: "Be brief." };
  const { session, driver } = await setup([(_, turn) => turn.die(), count], { open });
  expect(await resultOf(session, "a")).toMatchObject({ status: "failed", error: { code: "agent_exited" } });
  expect(await resultOf(session, "b")).toMatchObject({ text: "1" });
  expect(driver.opened[1]).toMatchObject({ ...open, resume: driver.connections[0].agentSessionId });
});

test("F35: an id that the agent never confirmed is not resumed", async () => {
  const { session, driver } = await setup();
  driver.connections[0].die();
  await eventOf(session, "notice");
  expect(await resultOf(session, "a")).toMatchObject({ status: "completed" });
  expect(driver.opened[1].resume).toBeUndefined();
});

test("F36: a failed resume is never a new conversation", async () => {
  const { host, session, space, store } = await setup();
  await expect(host.open({ id: "x", cwd: space.cwd, resume: "gone" })).rejects.toMatchObject({ code: "resume_failed" });
  await expect(host.session("x")).rejects.toMatchObject({ code: "session_not_found" });

  await resultOf(session, "a");
  await host.close();
  await using forgetful = await createHost({ drivers: { agent: scriptedDriver() }, store });
  const same = await forgetful.session(session.id);
  expect(await resultOf(same, "b")).toMatchObject({ status: "failed", error: { code: "resume_failed" } });
});

test("a session adopts an agent's conversation, and reads its history", async () => {
  const { host, session, space } = await setup(count);
  await resultOf(session, "a");
  await session.close();
  const adopter = await host.open({ cwd: space.cwd, resume: (await session.info()).agentSessionId });
  expect(await resultOf(adopter, "b")).toMatchObject({ text: "2" });
  expect((await adopter.history()).map(({ text }) => text)).toEqual(["a", "0", "b", "2"]);
});

test("keepAlive: false gives one process per turn", async () => {
  const { session, driver } = await setup(count, { open: { keepAlive: false } });
  await resultOf(session, "a");
  expect(await resultOf(session, "b")).toMatchObject({ text: "2" });
  expect(driver.connections.map(({ isOpen }) => isOpen)).toEqual([false, false]);
});

test("an idle agent is released, and resumed with its MCP servers, which are never stored", async () => {
  const mcpServers = { db: { command: "db", args: ["--token=canary"] } };
  const { session, driver, host, store } = await setup(count, { open: { keepAlive: 10, mcpServers } });
  await resultOf(session, "a");
  await driver.connections.at(-1).closed;
  expect(await resultOf(session, "b")).toMatchObject({ text: "2" });
  expect(driver.opened.at(-1).mcpServers).toEqual(mcpServers);
  expect(JSON.stringify(await collect(session.events()))).not.toContain("canary");

  await host.close();
  await using other = await createHost({ drivers: { agent: driver }, store });
  await expect(other.open({ id: session.id })).rejects.toThrow(/Pass them again/);
  expect(await resultOf(await other.open({ id: session.id, mcpServers }), "c")).toMatchObject({ text: "4" });
});

test("closing ends the turns and the followers, and the same id opens the session again", async () => {
  const { host, session, driver } = await setup(echoOrHang, { open: { id: "T-1", access: "full" } });
  const log = collect(session.events({ follow: true }));
  const turns = [await session.send("hang"), await session.send("b")];
  await eventOf(turns[0], "text.delta");
  await session.close();
  expect(driver.connections[0].isOpen).toBe(false);
  for (const turn of turns) expect(await turn.result).toMatchObject({ reason: "closed" });
  expect((await log).at(-1).type).toBe("session.closed");
  await expect(session.send("c")).rejects.toThrow(/was closed/);

  await expect(host.open({ id: "T-1", access: "read-only" })).rejects.toThrow(/has the access "full"/);
  const [again] = await Promise.all([host.open({ id: "T-1" }), host.open({ id: "T-1" })]);
  expect(driver.opened).toHaveLength(2);
  expect(await resultOf(again, "c")).toMatchObject({ text: "echo c" });
  const seqs = (await collect(again.events())).map(({ seq }) => seq);
  expect(seqs).toEqual(seqs.map((_, index) => index + 1));
  expect((await collect(again.events({ after: 3 })))[0].seq).toBe(4);
});

test("closing the host calls off an agent that is still starting", async () => {
  const starting = deferred();
  const driver = scriptedDriver("", { onOpen: () => (starting.resolve(), new Promise(() => {})) });
  const host = await createHost({ drivers: { driver }, store: memoryStore() });
  const opening = expect(host.open()).rejects.toBeInstanceOf(DroverError);
  await starting.promise;
  await host.close();
  await opening;
  await expect(host.open()).rejects.toThrow(/host is closed/);
});

test("if an append fails, the turn stops and its caller is told", async () => {
  const inner = await memoryStore().open();
  const claim = async (id, serve) => {
    const lease = await inner.claim(id, serve);
    const append = (events, checkpoint) =>
      events.some(({ type }) => type === "text.delta")
        ? Promise.reject(new Error("disk full"))
        : lease.append(events, checkpoint);
    return { ...lease, append };
  };
  const store = {
    open: async () => ({ ...inner, claim }),
  };
  const { session, driver } = await setup(echoOrHang, { host: { store } });
  const turn = await session.send("hang");
  expect(await turn.result).toMatchObject({ status: "failed", error: { code: "store", message: "disk full" } });
  expect(driver.connections[0].isOpen).toBe(false);
  expect((await collect(turn)).map(({ type }) => type)).not.toContain("text.delta");
});

test("F38: memoryStore drops the oldest events, and a late reader gets a gap", async () => {
  const { session } = await setup("x".repeat(2000), { host: { store: memoryStore({ maxBytes: 20_000 }) } });
  for (let turn = 0; turn < 10; turn++) await resultOf(session, "more");
  const [gap, next, ...rest] = await collect(session.events());
  expect(gap).toMatchObject({ type: "gap", from: 1, seq: next.seq - 1 });
  expect(JSON.stringify(rest).length).toBeLessThan(20_000);
  expect(await session.info()).toMatchObject({ turns: 10, lastSeq: rest.at(-1).seq });
});

test("run gives every event, and resolves once the agent is gone", async () => {
  const driver = scriptedDriver("Hi.");
  const onEvent = vi.fn();
  expect(await run(driver, "hello", { onEvent })).toMatchObject({ text: "Hi.", driver: "scripted" });
  expect(onEvent.mock.calls.map(([{ type }]) => type)).toEqual(
    expect.arrayContaining(["session.opened", "session.closed"]),
  );
  expect(driver.connections[0].isOpen).toBe(false);
});

test.each([
  [{ acess: "full" }, "invalid_options", /unknown option "acess"/],
  [{ access: "write" }, "invalid_options", /"access": expected one of/],
  [{ limits: { timeout: 1 } }, "invalid_options", /unknown option "limits.timeout"/],
  [{ limits: { deadline: "2030-01-01T00:00" } }, "invalid_options", /with a zone/],
  [{ cwd: "/no/such/folder" }, "invalid_options", /"\/no\/such\/folder", given as cwd, does not exist/],
  [{ extraDirs: [import.meta.filename] }, "invalid_options", /extraDirs, is a file/],
  [{ resume: "--help" }, "invalid_options", /not a session id/],
  [{ maxInputBytes: 3 }, "too_large", /5 bytes, and the limit is 3/],
])("run refuses %j before anything starts", async (options, code, message) => {
  const driver = scriptedDriver();
  await expect(run(driver, "hello", options)).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
  expect(driver.opened).toEqual([]);
});

test("closing the host at any moment of an open leaves no agent", async () => {
  for (let ticks = 0; ticks < 12; ticks++) {
    const driver = scriptedDriver();
    const host = await createHost({ drivers: { driver }, store: memoryStore() });
    const opening = host.open().then(
      (session) => session.close(),
      (error) => expect(error.code).not.toBe("store"),
    );
    for (let tick = 0; tick < ticks; tick++) await setImmediate();
    await Promise.all([host.close(), opening]);
    expect(driver.connections.filter(({ isOpen }) => isOpen)).toEqual([]);
  }
});

test("closing and interrupting are harmless while the host closes", async () => {
  const { host, session } = await setup();
  await expect(Promise.all([session.close(), host.close(), session.interrupt()])).resolves.toHaveLength(3);
});

test("a reopen that fails changes nothing", async () => {
  const servers = (command) => ({ db: { command } });
  const onOpen = ({ mcpServers }) => mcpServers.db.command === "bad" && Promise.reject(new Error("no"));
  const { host, session, driver } = await setup("OK.", { driver: { onOpen }, open: { mcpServers: servers("good") } });
  await expect(host.open({ id: session.id, model: "m", mcpServers: servers("bad") })).rejects.toThrow("no");
  expect(await resultOf(session, "a")).toMatchObject({ status: "completed" });
  expect(driver.opened.at(-1).model).toBeUndefined();
});

test("run's signal and limits also bound the agent's start", async () => {
  const stalled = scriptedDriver("", { onOpen: () => new Promise(() => {}) });
  expect(await run(stalled, "a", { signal: AbortSignal.timeout(10) })).toMatchObject({ reason: "cancelled" });
  expect(await run(stalled, "a", { limits: { timeoutMs: 10 } })).toMatchObject({ error: { code: "timeout" } });
});

test("run rejects with what onEvent throws, and stops the agent", async () => {
  const driver = scriptedDriver(echoOrHang);
  const onEvent = ({ type }) => type === "text.delta" && Promise.reject(new Error("mine"));
  await expect(run(driver, "hang", { onEvent })).rejects.toThrow("mine");
  expect(driver.connections[0].isOpen).toBe(false);
});

test("opening again with one limit keeps the others, until one is lifted by name", async () => {
  const script = (_prompt, turn) => (turn.usage({ inputTokens: 10, costUsd: 1 }), "Done.");
  const { host, session } = await setup(script, { open: { limits: { costUsd: 0.5, tokens: 5 } } });
  const under = async (limits) => resultOf(await host.open({ id: session.id, limits }), "a");
  expect((await under({ tokens: 1000 })).error.message).toContain("limits.costUsd is 0.5");
  expect(await under({ costUsd: undefined })).toMatchObject({ status: "completed" });
});

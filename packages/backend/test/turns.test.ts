import { deferred } from "@drover/core";
import { scriptedDriver } from "@drover/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { collect, echoOrHang, eventOf, resultOf, setup } from "./setup.ts";

test("a turn's events run from queued to ended, with deltas of one read merged", async () => {
  const { session } = await setup((_, turn) => {
    turn.usage({ inputTokens: 5 });
    turn.say("Hel", "lo");
    turn.usage({ inputTokens: 2, outputTokens: 1 });
  });
  const turn = await session.send("hi");
  const events = await collect(turn);
  expect(events.map(({ type }) => type).join(" ")).toBe(
    "turn.queued turn.started session.bound usage text.delta message.completed usage turn.ended",
  );
  expect(events[4].text).toBe("Hello");
  expect(await turn.result).toStrictEqual({
    status: "completed",
    text: "Hello",
    usage: { inputTokens: 7, outputTokens: 1 },
    denied: [],
    driver: "agent",
    sessionId: session.id,
    turnId: turn.id,
  });
  expect(events.at(-1).result).toStrictEqual(await turn.result);
});

test("turns run in the order sent, and the 65th waiting one is refused", async () => {
  const { session, driver } = await setup(echoOrHang);
  const first = await session.send("hang");
  const waiting = await Promise.all(Array.from({ length: 64 }, (_, index) => session.send(`n${index}`)));
  await expect(session.send("one more")).rejects.toMatchObject({ code: "queue_full" });
  await waiting[3].cancel();
  await first.cancel();
  const results = await Promise.all(waiting.map((turn) => turn.result));

  expect(await first.result).toMatchObject({ status: "interrupted", reason: "cancelled", text: "so far" });
  expect(results.filter(({ status }) => status === "completed")).toHaveLength(63);
  expect(driver.prompts.slice(1, 6).map(({ text }) => text)).toEqual(["n0", "n1", "n2", "n4", "n5"]);
});

test("an interrupt ends the waiting turns too, keeps their input, and leaves the session usable", async () => {
  const { session } = await setup(echoOrHang);
  const [running, waiting] = [await session.send("hang"), await session.send("later")];
  await session.interrupt();
  expect(await running.wait({ timeoutMs: 0 })).toMatchObject({ reason: "cancelled" });
  expect(await waiting.result).toMatchObject({ status: "interrupted", reason: "preceding_turn" });
  expect((await collect(waiting))[0].input).toEqual([{ type: "text", text: "later" }]);
  expect(await resultOf(session, "again")).toMatchObject({ text: "echo again" });
});

test("a failed turn keeps what was said, closes its tools and ends the waiting turns", async () => {
  const go = deferred();
  const { session } = await setup(async (_, turn) => {
    turn.say("First.");
    turn.emit({ type: "text.delta", messageId: "retried", text: "Lost" });
    turn.emit({ type: "message.discarded", messageId: "retried" });
    turn.emit({ type: "text.delta", messageId: "sub", text: "Subagent", parentToolCallId: "t" });
    turn.emit({ type: "tool.started", toolCallId: "t", name: "Task", kind: "agent" });
    turn.stream("Second");
    await go.promise;
    turn.fail("rate_limited", "Slow down.", { retryAt: "2030-01-01T00:00:00.000Z" });
  });
  const [failing, waiting] = [await session.send("a"), await session.send("b")];
  go.resolve();
  expect(await failing.result).toMatchObject({
    status: "failed",
    text: "First.\n\nSecond",
    error: { code: "rate_limited", retryAt: "2030-01-01T00:00:00.000Z" },
  });
  expect((await collect(failing)).at(-2)).toMatchObject({ type: "tool.completed", status: "interrupted" });
  expect(await waiting.result).toMatchObject({ reason: "preceding_turn" });
});

test("leaving an iterator or timing out a wait never cancels; a signal does", async () => {
  const { session } = await setup(echoOrHang);
  const controller = new AbortController();
  const turn = await session.send("hang", { signal: controller.signal });
  await eventOf(turn, "text.delta");
  expect(await turn.wait({ timeoutMs: 5 })).toBeUndefined();
  expect(await session.info()).toMatchObject({ status: "running", runningTurnId: turn.id });
  controller.abort();
  expect(await turn.result).toMatchObject({ reason: "cancelled" });
});

test("a turn whose signal is already aborted never reaches the agent", async () => {
  const { session, driver } = await setup();
  expect(await resultOf(session, "x", { signal: AbortSignal.abort() })).toMatchObject({ reason: "cancelled" });
  expect(driver.prompts).toEqual([]);
});

test("F23: an agent that ignores a cancel is stopped, and the next turn resumes", async () => {
  const { session, driver } = await setup([(_, turn) => (turn.ignoreCancel(), echoOrHang("hang", turn)), "Back."]);
  const turn = await session.send("a");
  await eventOf(turn, "text.delta");
  await Promise.all([turn.cancel(), turn.cancel()]);
  expect(driver.connections[0].isOpen).toBe(false);
  expect(await resultOf(session, "b")).toMatchObject({ text: "Back." });
  expect(driver.opened[1].resume).toBe(driver.connections[0].agentSessionId);
});

test("F15: a turn that the agent starts is a turn like any other", async () => {
  const { session, driver } = await setup(echoOrHang);
  void driver.connections[0].startTurn((_, turn) => echoOrHang("hang", turn));
  const started = await eventOf(session, "turn.started");
  expect(started.origin).toBe("agent");
  const mine = await session.send("mine");
  expect(await session.info()).toMatchObject({ runningTurnId: started.turnId, queuedTurnIds: [mine.id] });
  await session.interrupt();
  await driver.connections[0].startTurn("The build is done.");
  expect(await resultOf(session, "next")).toMatchObject({ text: "echo next" });
  const said = (await collect(session.events())).filter(({ type }) => type === "message.completed");
  expect(said.map(({ text }) => text)).toEqual(["The build is done.", "echo next"]);
});

test.each([
  ["timeoutMs", { timeoutMs: 20 }, { timeoutMs: 2 ** 33 }],
  ["idleTimeoutMs", { timeoutMs: 60_000 }, { idleTimeoutMs: 20 }],
  ["deadline", { deadline: "2001-01-01T00:00:00+01:00" }, { timeoutMs: 60_000 }],
])("F22: the earliest limit wins, and %s is named", async (name, forSession, forTurn) => {
  const { session } = await setup(echoOrHang, { open: { limits: forSession } });
  const { status, error } = await resultOf(session, "hang", { limits: forTurn });
  expect([status, error.code]).toEqual(["failed", "timeout"]);
  expect(error.message).toContain(`limits.${name}`);
});

test("F22: the idle clock stops while we owe an answer, and runs again afterwards", async () => {
  const approve = () => new Promise((resolve) => setTimeout(resolve, 400, "allow"));
  const script = async (_, turn) => {
    turn.say(await turn.ask({ kind: "command", title: "make" }));
    await turn.hang();
  };
  const { session } = await setup(script, { host: { approve } });
  const result = await resultOf(session, "go", { limits: { idleTimeoutMs: 100 } });
  expect(result).toMatchObject({ text: "allow", error: { code: "timeout" } });
});

test("a deadline, like the other limits, spares a turn that was answered in time", async () => {
  const [agent, stopping, gate] = [scriptedDriver("In time."), deferred(), deferred()];
  async function open(options) {
    const connection = await agent.open(options);
    return { ...connection, close: () => (stopping.resolve(), gate.promise.then(() => connection.close())) };
  }
  const { session } = await setup("", { host: { drivers: { agent: { ...agent, open } } }, open: { keepAlive: false } });
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const result = resultOf(session, "go", { limits: { deadline: new Date(Date.now() + 3_600_000) } });
  await stopping.promise;
  await vi.advanceTimersByTimeAsync(3_600_000);
  gate.resolve();
  expect(await result).toMatchObject({ status: "completed", text: "In time." });
});

test("a deadline also ends a turn that is still waiting", async () => {
  const { session } = await setup(echoOrHang);
  await session.send("hang");
  const result = await resultOf(session, "b", { limits: { deadline: new Date(Date.now() + 10) } });
  expect(result).toMatchObject({ status: "failed", error: { code: "timeout" } });
});

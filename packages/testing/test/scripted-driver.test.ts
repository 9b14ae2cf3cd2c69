import { deferred, DroverError } from "@drover/core";
import { expect, test } from "vitest";
import { assertEventOrder, scriptedDriver } from "../src/index.ts";

async function play(connection, prompt, context = {}) {
  const events = [];
  const outcome = await connection.prompt(prompt, { emit: (event) => events.push(event), ...context });
  assertEventOrder(events, outcome);
  return { outcome, events };
}

test("a list gives one reply to each prompt, and fails when it runs out", async () => {
  const driver = scriptedDriver(["One", (prompt) => prompt.toUpperCase()]);
  const connection = await driver.open({ model: "m" });
  expect(await connection.prompt("a")).toEqual({ status: "completed", text: "One" });
  expect(await connection.prompt("b")).toEqual({ status: "completed", text: "B" });
  expect((await connection.prompt("c")).error.message).toBe("The script has no reply for prompt 3.");
  expect(driver.opened).toMatchObject([{ model: "m", access: "read-only" }]);
  expect(driver.prompts.map(({ text }) => text)).toEqual(["a", "b", "c"]);
});

test.each(["allow", "deny"])("a tool that asks has its effect only on allow: %s", async (decision) => {
  let ran = false;
  const driver = scriptedDriver(async (_, turn) => {
    turn.think("Hm");
    turn.stream("Let me ");
    turn.stream("see");
    const ask = { kind: "command", title: "rm" } as const;
    const status = await turn.tool({ name: "shell", ask, output: () => void (ran = true) });
    turn.usage({ inputTokens: 3 });
    return status;
  });
  const { outcome, events } = await play(await driver.open(), "Go", { approve: async () => decision });
  expect([outcome.text, ran]).toEqual(decision === "allow" ? ["completed", true] : ["denied", false]);
  expect(events).toContainEqual(expect.objectContaining({ type: "message.completed", text: "Let me see" }));
  expect(events).toContainEqual({ type: "usage", usage: { inputTokens: 3 } });
});

test("a cancel withdraws the question and closes the tool, and a late allow does nothing", async () => {
  const [cancel, answer, asked] = [new AbortController(), deferred(), deferred()];
  let ran = false;
  const call = { name: "shell", ask: { kind: "command", title: "rm" }, output: () => void (ran = true) } as const;
  const connection = await scriptedDriver([(_, turn) => turn.tool(call), "Next"]).open();
  const approve = (_, withdrawn) => (asked.resolve(withdrawn), answer.promise);
  const turn = play(connection, "Go", { signal: cancel.signal, approve });
  const withdrawn = await asked.promise;
  cancel.abort();
  const { outcome, events } = await turn;
  expect([outcome.status, events.at(-1).status, withdrawn.aborted]).toEqual(["interrupted", "interrupted", true]);
  answer.resolve("allow");
  expect((await connection.prompt("Again")).text).toBe("Next");
  expect(ran).toBe(false);
});

test("a failure leaves the connection usable, and death does not", async () => {
  const retryAt = "2030-01-01T00:00:00.000Z";
  const connection = await scriptedDriver([
    (_, turn) => turn.fail("rate_limited", "Slow down", { retryAt }),
    (_, turn) => turn.die("Crashed"),
  ]).open();
  expect((await connection.prompt("a")).error).toEqual({ code: "rate_limited", message: "Slow down", retryAt });
  const error = { code: "agent_exited", message: "Crashed" };
  for (const prompt of ["b", "c"]) expect(await connection.prompt(prompt)).toEqual({ status: "failed", error });
  expect(await connection.closed).toEqual(error);
});

test("a turn that ignores its cancel lasts until close, and none may overlap it", async () => {
  const connection = await scriptedDriver((_, turn) => (turn.ignoreCancel(), turn.hang())).open();
  const cancel = new AbortController();
  const turn = connection.prompt("a", { signal: cancel.signal });
  cancel.abort();
  await expect(connection.prompt("b")).rejects.toMatchObject({ code: "session_busy" });
  await connection.close();
  expect([await turn, await connection.closed]).toEqual([{ status: "interrupted" }, undefined]);
});

test("a resume keeps the history, and needs a conversation that was prompted", async () => {
  const driver = scriptedDriver((_, turn) => `Seen ${turn.history.length}`);
  const first = await driver.open();
  const resume = first.agentSessionId;
  await expect(driver.open({ resume })).rejects.toMatchObject({ code: "resume_failed" });
  expect((await play(first, "a")).events[0]).toEqual({
    type: "session.bound",
    agentSessionId: resume,
    resumable: true,
  });
  await first.close();
  const second = await driver.open({ resume });
  await second.prompt("b");
  expect((await second.history()).map(({ text }) => text)).toEqual(["a", "Seen 0", "b", "Seen 2"]);
});

test("the agent can start a turn", async () => {
  const events = [];
  const connection = await scriptedDriver().open({ listener: { emit: (event) => events.push(event) } });
  expect(await connection.startTurn("Build done")).toEqual({ status: "completed", text: "Build done" });
  expect(events.at(-1)).toMatchObject({ type: "message.completed", text: "Build done" });
});

test("opening can fail, or stall until it is given up", async () => {
  const refusing = scriptedDriver("", { onOpen: () => Promise.reject(new DroverError("auth", "Log in")) });
  await expect(refusing.open()).rejects.toMatchObject({ code: "auth" });
  const giveUp = new AbortController();
  const opening = scriptedDriver("", { onOpen: () => new Promise(() => {}) }).open({ signal: giveUp.signal });
  giveUp.abort();
  await expect(opening).rejects.toThrow("given up");
});

test("a script calls the host's tools and asks questions", async () => {
  const call = async ({ name, callId }) => ({ text: callId, isError: name !== "known" });
  const driver = scriptedDriver(async (_, turn) => {
    await turn.callTool("known");
    const { isError } = await turn.callTool("other");
    return [isError, await turn.question({ text: "Which?" })].join(" ");
  });
  const connection = await driver.open({ tools: { specs: [], call } });
  const { outcome, events } = await play(connection, "Go", { question: async ({ text }) => `Not ${text}` });
  const calls = events.filter(({ type }) => type === "tool.completed");
  expect(outcome.text).toBe("true Not Which?");
  expect(calls.map(({ status }) => status)).toEqual(["completed", "failed"]);
  expect(calls[0].output).toBe(calls[0].toolCallId);
  expect((await (await driver.open()).prompt("Go")).error.message).toContain("no host tools");
});

test("a fork has the conversation so far, and leaves the original as it is", async () => {
  const driver = scriptedDriver((_, { history }) => `${history.length} before`);
  const original = await driver.open();
  await original.prompt("One");
  const fork = await driver.fork({ resume: original.agentSessionId });
  expect((await fork.prompt("Two")).text).toBe("2 before");
  expect(fork.agentSessionId).not.toBe(original.agentSessionId);
  expect(await original.history()).toHaveLength(2);
});

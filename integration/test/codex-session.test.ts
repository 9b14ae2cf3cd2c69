import { createServer } from "node:net";
import { deferred } from "@drover/core";
import { liveProcesses, processesStarted } from "@drover/testing";
import { expect, test } from "vitest";
import { codexRig } from "./codex-rig.ts";

test("F5: servers that start together on a fresh home all open, with no Node launcher between", async () => {
  const { open, agent } = await codexRig();
  await Promise.all(Array.from({ length: 8 }, () => open({ access: "full" })));
  const servers = (await liveProcesses(agent.home)).filter(({ command }) => command.includes("app-server"));
  expect(servers.map(({ command }) => /^\S+\/vendor\/\S+\/codex /.test(command))).toEqual(Array(8).fill(true));
});

test("F28, F37: a thread has one writer, and a resume sends instructions again only if they changed", async () => {
  const { open } = await codexRig();
  const first = await open({ instructions: "Rule-A", effort: "low" });
  await first.play([]);
  await expect(open({ resume: first.id })).rejects.toMatchObject({ code: "session_busy" });
  await first.connection.close();

  async function resumeWith(instructions) {
    const { play, connection } = await open({ resume: first.id, instructions, effort: "high" });
    const { request } = await play([]);
    await connection.close();
    expect(JSON.parse(request.body).reasoning.effort).toBe("high");
    return request.body.match(/Rule-\w/g);
  }
  expect(await resumeWith("Rule-A")).toEqual(["Rule-A"]);
  expect(await resumeWith("Rule-B")).toEqual(["Rule-A", "Rule-B"]);
  expect(await resumeWith("Rule-B")).toEqual(["Rule-A", "Rule-B"]);
});

test("F35: a thread can be resumed after a kill at the moment that it is called resumable", async () => {
  const { open, agent, model } = await codexRig();
  const { connection, id } = await open();
  const server = (await liveProcesses(agent.home)).find(({ command }) => command.includes("app-server"));
  model.on("remember", { text: "never", hold: new Promise(() => {}) });
  const emit = (event) => event.resumable && process.kill(server.pid, "SIGKILL");
  expect(await connection.prompt("remember me", { emit })).toMatchObject({ error: { code: "agent_exited" } });
  const { request } = await (await open({ resume: id })).play([]);
  expect(request.body).toContain("remember me");
});

test("F16, F23: a subagent is labelled and confined, and a cancel stops its command", async () => {
  const { open, model, events, space } = await codexRig();
  const { connection } = await open();
  const sleep = `sleep 600.${process.pid}`;
  model.on(
    "delegate",
    { tool: "multi_agent_v1.spawn_agent", input: { message: "errand" } },
    { text: "x", hold: new Promise(() => {}) },
  );
  model.on("errand", { shell: "echo x > escaped" }, { shell: `trap '' TERM; ${sleep}` });
  const cancel = new AbortController();
  const running = deferred();
  const emit = (event) => (events.push(event), event.title?.includes(sleep) && running.resolve(event));
  const turn = connection.prompt("delegate", { signal: cancel.signal, emit });

  const { parentToolCallId } = await running.promise;
  await processesStarted(sleep);
  cancel.abort();
  expect(await turn).toEqual({ status: "interrupted" });
  expect(await liveProcesses(sleep)).toEqual([]);
  expect(events).toContainEqual(expect.objectContaining({ kind: "agent", toolCallId: parentToolCallId }));
  expect(await space.read("escaped")).toBeUndefined();
});

test("F15: a plan is reported, native input is passed on, and a goal leads to a turn of Codex's own", async () => {
  const { open, model, events } = await codexRig();
  const own = deferred();
  const agentTurn = (run) => own.resolve(run({ emit() {}, approve: async () => "deny", signal: AbortSignal.abort() }));
  const { connection } = await open({ listener: { agentTurn } });
  model.on(
    "aim",
    { tool: "update_plan", input: { plan: [{ step: "Look", status: "in_progress" }] } },
    { tool: "goals.create_goal", input: { objective: "Finish" } },
    { text: "Set." },
  );
  const outcome = await connection.prompt([{ type: "native", message: { type: "text", text: "aim" } }]);
  expect(outcome).toEqual({ status: "completed", text: "Set." });
  expect(events).toContainEqual({ type: "plan.updated", steps: [{ text: "Look", status: "in_progress" }] });
  expect(await own.promise).toEqual({ status: "interrupted" });
});

test("F21: a refused connection fails the turn after the provider's retries", async () => {
  const { open, model, configure, events } = await codexRig();
  const vacated = createServer();
  await new Promise((resolve) => vacated.listen(0, "127.0.0.1", resolve));
  const url = `http://127.0.0.1:${vacated.address().port}`;
  await new Promise((resolve) => vacated.close(resolve));
  await configure((config) => `${config.replace(model.url, url)}request_max_retries = 0\nstream_max_retries = 1\n`);
  const { outcome } = await (await open()).play([]);
  expect(outcome).toMatchObject({ status: "failed", error: { code: "model_error" } });
  expect(events.filter(({ type }) => type === "retry")).toMatchObject([{ attempt: 1, maxAttempts: 1 }]);
});

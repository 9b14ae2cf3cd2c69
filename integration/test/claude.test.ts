import { mkdir, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { addUsage, deferred, prepareTurn } from "@drover/core";
import { claude } from "@drover/driver-claude";
import { liveProcesses, offlineModel, workspace } from "@drover/testing";
import { expect, onTestFinished, test } from "vitest";

async function rig(files = {}) {
  const model = await offlineModel();
  const work = await workspace({ files, git: true });
  const agent = await model.agent("claude");
  const connections = [];
  onTestFinished(async () => {
    await Promise.all(connections.map((connection) => connection.close()));
    await Promise.all([model.close(), work.close()]);
  });
  const events = [];
  const asked = [];
  const emit = (event) => events.push(event);
  const approve = async (action) => (asked.push(action), "deny");
  const only = (type) => events.filter((event) => event.type === type);
  return {
    model,
    work,
    agent,
    asked,
    only,
    usage: () => only("usage").reduce((sum, event) => addUsage(sum, event.usage), {}),
    open: async ({ listener = {}, ...options } = {}, driverOptions = {}) => {
      const driver = claude({ ...agent.options, ...driverOptions });
      connections.push(await driver.open({ cwd: work.cwd, listener: { emit, approve, ...listener }, ...options }));
      return connections.at(-1);
    },
    userSettings: async (settings) => {
      await mkdir(join(agent.home, ".claude"), { recursive: true });
      await writeFile(join(agent.home, ".claude/settings.json"), JSON.stringify(settings));
    },
  };
}

const write = (path) => ({ write: { path, content: "x\n" } });
test("read-only holds for Claude Code's own tools, while the user's login works (F26)", async () => {
  const { model, work, agent, open, asked, userSettings, only } = await rig();
  await userSettings({
    permissions: { allow: ["Agent", "WebSearch"] },
    env: { ANTHROPIC_BASE_URL: model.url },
    apiKeyHelper: "echo helper-key",
  });
  await writeFile(join(work.outside, "notes"), "readable");
  const read = { tool: "Read", input: { file_path: join(work.outside, "notes") } };
  const worktree = { tool: "Agent", input: { description: "d", prompt: "p", isolation: "worktree" } };
  const plan = { tool: "EnterPlanMode", input: {} };
  const search = { tool: "WebSearch", input: { query: "drover" } };
  model.on("Go", read, worktree, search, plan, { text: "Blocked." });
  const baseEnv = { ...agent.env, ANTHROPIC_BASE_URL: undefined, ANTHROPIC_API_KEY: undefined };
  const connection = await open({}, { baseEnv });

  expect(await connection.prompt("Go")).toEqual({ status: "completed", text: "Blocked." });
  expect(await readdir(work.cwd)).toEqual([".git"]);
  expect(asked.map(({ kind }) => kind)).toEqual(["other", "fetch"]);
  const statuses = only("tool.completed").map(({ status }) => status);
  expect(statuses).toEqual(["completed", "denied", "denied", "failed"]);
  expect(model.requests[0].headers["x-api-key"]).toBe("helper-key");
});

test("an edit that Claude Code protects is never one that the host could grant by its path (F26)", async () => {
  const { model, work, open, asked } = await rig();
  model.on("Go", write(work.path(".claude/settings.json")), write(join(work.outside, "plain")));
  await (await open({ access: "workspace-write" })).prompt("Go");
  expect(asked.map(({ paths }) => paths)).toEqual([undefined, [join(work.outside, "plain")]]);
});

test("instructions follow CLAUDE.md, and a resume replaces them (F28)", async () => {
  const { model, open, only } = await rig({ "CLAUDE.md": "Always rhyme." });
  const first = await open({ instructions: "First orders." });
  await first.prompt("One");
  await first.close();
  expect(model.requests[0].system).toMatch(/Always rhyme[^]*First orders/);

  const resume = only("session.bound")[0].agentSessionId;
  await (await open({ resume, trustProject: true, instructions: "Second orders." })).prompt("Two");
  expect(model.requests[1].system).toContain("Second orders.");
  expect(model.requests[1].body.match(/Always rhyme|First orders/g)).toEqual(["Always rhyme"]);
});

test("full access: edits, a plan, a subagent and a turn of Claude's own, with exact usage (F15, F16, F24)", async () => {
  const { model, work, open, only, usage } = await rig();
  const path = join(work.outside, "file");
  model.on("Inner job", { shell: "echo inner" }, { text: "Inner done." });
  model.on("task-notification", { text: "Noticed." });
  model.on(
    "Outer job",
    write(path),
    { tool: "Edit", input: { file_path: path, old_string: "x", new_string: "y" } },
    { tool: "TaskCreate", input: { subject: "Test it", description: "d" } },
    { tool: "TaskUpdate", input: { taskId: "1", status: "completed" } },
    { tool: "Agent", input: { description: "d", prompt: "Inner job", run_in_background: false } },
    { tool: "Bash", input: { command: "until [ -e go ]; do sleep 0.05; done", run_in_background: true } },
    { text: "Outer done." },
  );
  const own = deferred();
  const approve = async () => "allow";
  const seen = [];
  const agentTurn = (run) => own.resolve(run(prepareTurn({ emit: (event) => seen.push(event), approve })));
  const env = { CLAUDE_CODE_ENABLE_TODO_TOOLS: "1" };
  const connection = await open({ access: "full", listener: { approve, agentTurn } }, { env });

  expect(await connection.prompt("Outer job")).toEqual({ status: "completed", text: "Outer done." });
  expect(await work.read(path)).toBe("y\n");
  expect(only("file.changed")).toMatchObject([
    { path, change: "added", diff: "@@ -0,0 +1,1 @@\n+x\n" },
    { path, change: "modified", diff: "@@ -1,1 +1,1 @@\n-x\n+y\n" },
  ]);
  expect(only("plan.updated").at(-1).steps).toEqual([{ text: "Test it", status: "completed" }]);
  const { toolCallId } = only("tool.started").find(({ kind }) => kind === "agent");
  expect(only("tool.started").filter((event) => event.parentToolCallId === toolCallId)).toMatchObject([
    { name: "Bash" },
  ]);
  expect(only("message.completed")[0]).toMatchObject({ text: "Inner done.", parentToolCallId: toolCallId });
  expect(
    JSON.parse(
      only("tool.input.delta")
        .filter((event) => event.toolCallId === toolCallId)
        .map(({ text }) => text)
        .join(""),
    ),
  ).toMatchObject({ prompt: "Inner job" });
  expect(usage()).toMatchObject({ ...model.served, costUsd: expect.any(Number) });

  await writeFile(work.path("go"), "");
  expect(await own.promise).toEqual({ status: "completed", text: "Noticed." });
  expect(seen).toContainEqual(expect.objectContaining({ type: "message.completed", text: "Noticed." }));
  const history = await connection.history();
  expect(history.map(({ text }) => text)).toEqual(["Outer job", "Outer done.", "Noticed."]);
});

test("a first turn is resumable before it ends, and usage survives SIGKILL (F24, F35)", async () => {
  const { model, agent, open, only, usage } = await rig();
  const cost = { usage: { inputTokens: 1000, outputTokens: 10 } };
  model.on("Remember", { shell: "echo one", ...cost }, { text: "Never.", hold: new Promise(() => {}) });
  model.on("Again", { text: "Yes.", ...cost });
  const kill = async (connection) => {
    for (const { pid } of await liveProcesses(agent.home)) process.kill(pid, "SIGKILL");
    await connection.closed;
  };
  const first = await open();
  const turn = first.prompt("Remember 42");
  await expect.poll(() => [only("session.bound").length, model.requests.length]).toEqual([2, 2]);
  await kill(first);
  expect(await turn).toMatchObject({ status: "failed", error: { code: "agent_exited" } });
  expect(only("session.bound").map(({ resumable }) => resumable)).toEqual([false, true]);

  const resume = only("session.bound")[0].agentSessionId;
  const costs = [];
  for (const end of [(connection) => connection.close(), kill, (connection) => connection.close()]) {
    const connection = await open({ resume });
    await connection.prompt(`Again ${costs.length}`);
    costs.push(only("usage").at(-1).usage.costUsd);
    await end(connection);
  }
  expect(model.requests.at(-1).body).toMatch(/Remember 42[^]*Again 1/);
  expect(usage()).toMatchObject(model.served);
  expect(costs[0]).toBeGreaterThan(0);
  for (const later of costs) expect(later).toBeCloseTo(costs[0], 9);
});

test("a cancel withdraws a question, and waits for a command that ignores SIGTERM (F23, F25)", async () => {
  const { model, work, open } = await rig({ "marker-file": "" });
  const marker = work.path("marker-file");
  model.on("Ask", { shell: "touch never" });
  model.on("Run", { shell: `(trap '' TERM; tail -f ${marker})` });
  const connection = await open();

  const asking = new AbortController();
  const approve = (_, withdrawn) =>
    new Promise((resolve) => {
      withdrawn.addEventListener("abort", () => resolve("allow"));
      asking.abort();
    });
  expect(await connection.prompt("Ask", { approve, signal: asking.signal })).toEqual({ status: "interrupted" });

  const running = new AbortController();
  const turn = connection.prompt("Run", { approve: async () => "allow", signal: running.signal });
  const tails = async () => (await liveProcesses(marker)).filter(({ command }) => command.startsWith("tail"));
  await expect.poll(tails).toHaveLength(1);
  running.abort();
  expect(await turn).toEqual({ status: "interrupted" });
  expect(await liveProcesses(marker)).toEqual([]);
  expect(await connection.prompt("Next")).toMatchObject({ status: "completed" });
  expect(await work.read("never")).toBeUndefined();
});

test("effort, extra arguments, files and native input reach the model, and a 500 is retried", async () => {
  const { model, open, only } = await rig();
  const connection = await open({ effort: "low" }, { args: ["--disallowed-tools", "WebFetch"] });
  const file = (name, mediaType, text) => ({ type: "file", name, mediaType, data: Buffer.from(text) });
  const pdf = file("a.pdf", "application/pdf", "%PDF-1.4\n%%EOF\n");
  await connection.prompt([pdf, file("a.txt", "text/plain", "plain words"), { type: "text", text: "Read these" }]);
  const [{ body, tools }] = model.requests;
  expect(JSON.parse(body).output_config.effort).toBe("low");
  expect(body).toContain("plain words");
  expect(body).toContain(pdf.data.toString("base64"));
  expect(tools.filter((name) => /^(WebFetch|EnterPlanMode|Read)$/.test(name))).toEqual(["Read"]);

  model.on("Native", { error: 500 }, { text: "Got it." });
  const message = { type: "user", uuid: crypto.randomUUID(), message: { role: "user", content: "Native" } };
  expect(await connection.prompt([{ type: "native", message }])).toEqual({ status: "completed", text: "Got it." });
  expect(only("retry")).toMatchObject([{ attempt: 1, error: { code: "model_error" } }]);

  const refused = (part) => connection.prompt([part]).catch(({ code }) => code);
  expect(await refused({ type: "native", message })).toBe("invalid_options");
  expect(await refused({ type: "native", message: { type: "control_request" } })).toBe("invalid_options");
  expect(await refused(file("a.zip", "application/zip", "PK"))).toBe("unsupported");
});

test("a session does not open without its MCP server (F6)", async () => {
  const { open, agent } = await rig();
  await expect(open({ mcpServers: { slow: { command: "sleep", args: ["0.3"] } } })).rejects.toMatchObject({
    code: "invalid_options",
    message: expect.stringContaining('"slow" did not come up'),
  });
  expect(await liveProcesses(agent.home)).toEqual([]);
});

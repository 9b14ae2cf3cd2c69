import { type Action, type AgentEvent, deferred, type OpenOptions } from "@drover/core";
import { workspace } from "@drover/testing";
import { expect, onTestFinished, test } from "vitest";
import { agentproc, type AgentprocOptions, type Executor, executor, type TurnReport } from "../src/index.ts";

const prelude = `
  const say = (event) => console.log(JSON.stringify(event));
  const lines = readline.createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  const read = async () => JSON.parse((await lines.next()).value);
  const ask = (request_id, input = { command: "ls" }) => say({ type: "permission_request", request_id, tool_name: "Bash", input });`;

async function open(body: string, options: Partial<AgentprocOptions> = {}, settings: OpenOptions = {}) {
  const args = ["-e", `${prelude} read().then(async (turn) => { ${body}; process.stdin.destroy() })`];
  const events: AgentEvent[] = [];
  const listener = { emit: (event: AgentEvent) => events.push(event) };
  const driver = agentproc({ command: process.execPath, args, ...options });
  const agent = await driver.open({ access: "full", listener, ...settings });
  onTestFinished(() => agent.close());
  return { agent, events };
}

const answer = (value: unknown) => ({ status: "completed", text: JSON.stringify(value) });

test("the first valid session id is bound, and goes into the next turn", async () => {
  const { agent, events } = await open(`
    for (const session_id of ["a/b", "-one", "two"]) say({ type: "partial", session_id });
    say({ type: "result", text: JSON.stringify(turn), usage: { input_tokens: 3, cost_usd: "free" } })`);
  const turn = { type: "turn", message: "hi", session_id: "", session_name: "default", protocol_version: "0.4" };
  expect(await agent.prompt("hi")).toEqual(answer(turn));
  expect(events.filter(({ type }) => type === "notice")).toHaveLength(2);
  expect(events).toContainEqual({ type: "usage", usage: { inputTokens: 3 } });
  const attachments = [
    { kind: "file", url: "data:application/pdf;base64,AA==", filename: "a", mime_type: "application/pdf" },
  ];
  const file = { type: "file", name: "a", mediaType: "application/pdf", data: "AA==" } as const;
  expect(await agent.prompt([file])).toEqual(answer({ ...turn, message: "", session_id: "-one", attachments }));
});

test.each([
  ["silence", "", { status: "completed", text: "" }],
  [
    "partials alone",
    `say({ type: "partial", text: "hm", role: "thinking" }); say({ type: "partial", text: "a" })`,
    { text: "a" },
  ],
  ["no last newline", `process.stdout.write('{"type":"result","text":"a"}')`, { text: "a" }],
  ["an empty error", `say({ type: "error" }); say({ type: "result", text: "a" })`, { status: "failed" }],
  [
    "two errors",
    `for (const message of ["HTTP 429", "HTTP 401"]) say({ type: "error", message })`,
    { error: { code: "rate_limited" } },
  ],
  ["a result, then exit 3", `say({ type: "result" }); process.exitCode = 3`, { error: { code: "agent_exited" } }],
  [
    "a missing module",
    `require("./gone")`,
    { error: { message: expect.stringMatching(/^Node cannot find the module/) } },
  ],
  ["a long line", `say("x".repeat(2000))`, { error: { code: "too_large" } }],
  [
    "a secret",
    `say({ type: "error", message: process.env.A_KEY })`,
    { error: { message: expect.not.stringContaining("hunter22") } },
  ],
])("the outcome of %s", async (_, body, outcome) => {
  const { agent } = await open(body, { maxLineBytes: 1000, env: { A_KEY: "hunter22" } });
  expect(await agent.prompt("hi")).toMatchObject(outcome);
});

test("requests become approvals, several at a time, and a malformed one is denied", async () => {
  const body = `ask("1"); ask("2", { command: "rm" }); ask("no id"); ask("3", []);
    const all = [await read(), await read(), await read()];
    say({ type: "result", text: all.map((one) => one.request_id + one.behavior).sort().join() })`;
  const { agent } = await open(body, { permission: true, asksFirst: true }, { access: "read-only" });
  const both = deferred();
  async function approve({ command }: Action) {
    if (command === "rm") both.resolve();
    await both.promise;
    return command === "ls" ? "allow" : "deny";
  }
  expect(await agent.prompt("hi", { approve })).toEqual({ status: "completed", text: "1allow,2deny,3deny" });
});

test("a cancel denies what is open, hears the grace, and ends a program that ignores SIGTERM", async () => {
  const body = `process.on("SIGTERM", () => {}); setInterval(() => {}, 1000); ask("1");
    say({ type: "result", text: (await read()).behavior })`;
  const reports: TurnReport[] = [];
  const { agent } = await open(body, { permission: true, hooks: { onEnd: (report) => reports.push(report) } });
  const cancel = new AbortController();
  const approve = async () => (cancel.abort(), "allow" as const);
  expect(await agent.prompt("hi", { approve, signal: cancel.signal })).toEqual({ status: "interrupted" });
  expect(reports).toMatchObject([{ result: "deny", exit: { signal: "SIGKILL", cleared: true } }]);
});

test("closing fails the turn of a program that has closed its output", async () => {
  const hungUp = deferred();
  const body = `fs.closeSync(1); console.error("x"); setInterval(() => {}, 1000)`;
  const { agent } = await open(body, { hooks: { onStderr: () => hungUp.resolve() } });
  const outcome = agent.prompt("hi");
  await hungUp.promise;
  await agent.close();
  expect(await outcome).toMatchObject({ status: "failed", error: { code: "agent_exited" } });
});

test.each<OpenOptions>([
  { access: "workspace-write" },
  { model: "m" },
  { effort: "low" },
  { instructions: "Be brief." },
  { mcpServers: { a: { command: "a" } } },
])("%j is refused", async (settings) => {
  await expect(open("", { permission: true }, settings)).rejects.toMatchObject({ code: "unsupported" });
  const opening = executor("dsh").open({ access: "full", trustProject: true, ...settings });
  await expect(opening).rejects.toMatchObject({ code: "unsupported" });
});

test("an executor is refused where it could load an untrusted repository's configuration", async () => {
  await using work = await workspace({ files: { ".gemini/settings.json": "{}", "sub/a": "" } });
  const settings = { cwd: `${work.cwd}/sub`, access: "full" } as const;
  await expect(executor("gemini-cli").open(settings)).rejects.toThrow(/cannot be kept from loading .*\.gemini/);
  await expect(executor("aider").open(settings)).rejects.toThrow(/trustProject/);
});

test("a plain executor of one's own answers with its stdout, and fails without any", async () => {
  const shell: Executor = {
    name: "own",
    command: "sh",
    projectFiles: [],
    launch: ({ message }) => ({ args: [], stdin: message }),
  };
  const agent = await executor(shell).open({ access: "full" });
  expect(await agent.prompt("printf ' a\\n\\nb '")).toEqual({ status: "completed", text: "a\n\nb" });
  expect(await agent.prompt("true")).toMatchObject({ error: { message: expect.stringContaining("no answer") } });
  expect(await agent.prompt("echo busy >&2; echo Error: 429 >&2; exit 1")).toEqual({
    status: "failed",
    error: { code: "rate_limited", message: "own failed: Error: 429" },
  });
  const attached = [{ type: "native", message: { attachments: [{ kind: "file", url: "a" }] } }] as const;
  await expect(agent.prompt(attached)).rejects.toMatchObject({ code: "unsupported" });
  await expect(executor(shell).open({ access: "full", resume: "a" })).rejects.toMatchObject({ code: "resume_failed" });
});

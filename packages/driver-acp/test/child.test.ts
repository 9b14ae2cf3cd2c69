import { existsSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { acp } from "../src/acp.ts";
import { fromPreset } from "../src/from-preset.ts";
import { only } from "./fake.ts";

const script = (name) => join(import.meta.dirname, "fixtures", name);
const program = { command: process.execPath, args: [script("fake-agent.mjs")] };
const faulty = (FAULT, options = {}) =>
  acp({ ...program, asksFirst: true, baseEnv: {}, env: { FAULT, FAKE_API_KEY: "sk-canary-123456" }, ...options });
const preset = {
  ...program,
  id: "fake",
  name: "Fake",
  versionArgs: [...program.args, "--version"],
  install: { command: "npm", args: ["install", "-g", "fake"] },
  variables: ["FAKE_API_KEY"],
  login: "fake login",
};

async function open(driver, options = {}) {
  const events = [];
  const connection = await driver.open({ listener: { emit: (event) => events.push(event) }, ...options });
  onTestFinished(() => connection.close());
  return { connection, events };
}

test("an agent written with @zed-industries/agent-client-protocol loads, asks, answers and cancels", async () => {
  const driver = acp({ command: process.execPath, args: [script("old-agent.mjs")], asksFirst: true, baseEnv: {} });
  const { connection, events } = await open(driver, { resume: "old" });
  const approve = async ({ paths }) => (paths[0] === "/repo/a" ? "allow" : "deny");
  expect(await connection.prompt("one", { approve })).toEqual({ status: "completed", text: "one: yes" });
  expect(await connection.prompt("two")).toEqual({ status: "completed", text: "two: no" });
  const stop = new AbortController();
  expect(
    await connection.prompt("three", { signal: stop.signal, approve: async () => (stop.abort(), "deny") }),
  ).toEqual({ status: "interrupted" });
  expect(only(events, "tool.completed").map(({ status }) => status)).toEqual(["completed", "denied", "interrupted"]);
  expect(only(events, "text.delta")).toHaveLength(2);
});

test("F2, F12: a stall names its phase, and a death gives the end of stderr without secrets", async () => {
  await expect(faulty("stall initialize", { openTimeoutMs: 500 }).open()).rejects.toMatchObject({ code: "timeout" });
  const death = { code: "agent_exited", message: expect.stringMatching(/crashed with (?!sk-canary)/) };
  await expect(faulty("die initialize").open()).rejects.toMatchObject(death);
  await expect(faulty("die session/new").open()).rejects.toMatchObject(death);
  const { connection } = await open(faulty("die session/prompt"));
  expect(await connection.prompt("go")).toMatchObject({ status: "failed", error: death });
  expect(await connection.prompt("again")).toMatchObject({ status: "failed", error: death });
});

test("F17: an answer in the same write as its response counts, also if the agent then exits", async () => {
  const { connection } = await open(faulty("exit after answer"));
  expect(await connection.prompt("go")).toMatchObject({ status: "completed" });
  expect(await connection.closed).toMatchObject({ code: "agent_exited" });
});

test("F10: a banner is a notice, or under strict a failure", async () => {
  expect(only((await open(faulty("banner"))).events, "notice")).toMatchObject([{ line: 1 }]);
  await expect(faulty("banner").open({ strict: true })).rejects.toMatchObject({ code: "protocol" });
});

test("F29, F31: a preset's setup reaches the process, with instruction files that stay inside the repository", async () => {
  const cwd = mkdtempSync(join(tmpdir(), "drover-test-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  symlinkSync(import.meta.filename, join(cwd, "LINK.md"));
  writeFileSync(join(cwd, "AGENTS.md"), "Use tabs");
  const setup = async ({ access, folder, run }) => ({
    args: [`--${access}`],
    env: { SOFT: "preset" },
    enforcedEnv: { POLICY: join(folder, "policy"), HARD: "preset" },
    files: { policy: await run(preset.versionArgs) },
  });
  const driver = fromPreset({ ...preset, setup, instructionFiles: ["LINK.md", "AGENTS.md"] })({
    asksFirst: true,
    args: ["--mine"],
    baseEnv: { FAKE_API_KEY: "key", OTHER: "secret" },
    env: { SOFT: "caller", HARD: "caller" },
  });
  const { connection } = await open(driver, { cwd, instructions: "Be brief" });
  const { args, env, policy, params } = JSON.parse((await connection.prompt("go")).text);
  expect([args, policy]).toEqual([["--read-only", "--mine"], "fake 1.2.3\n"]);
  expect([env.FAKE_API_KEY, env.OTHER, env.SOFT, env.HARD]).toEqual(["key", undefined, "caller", "preset"]);
  expect(params.prompt[0].text).toMatch(/AGENTS.md\n\nUse tabs\n\nBe brief/);
  await connection.close();
  expect(existsSync(dirname(env.POLICY))).toBe(false);
});

test("check() reports the version, login and access, and install() previews", async () => {
  const verified = fromPreset({
    ...preset,
    verified: { versions: ["1.2.3"], access: ["read-only", "workspace-write", "full"] },
  });
  expect(await verified({ baseEnv: { FAKE_API_KEY: "key" } }).check()).toMatchObject({
    version: "1.2.3",
    loggedIn: "yes",
    problems: [],
  });
  expect(await fromPreset(preset)({ baseEnv: {} }).check()).toMatchObject({
    loggedIn: "no",
    access: ["full"],
    problems: [{ fix: "fake login" }, { message: expect.stringContaining("asksFirst") }],
  });
  const missing = verified({ executable: "/no/such/agent" });
  expect(await missing.check()).toMatchObject({ installed: false, problems: [{ fix: "npm install -g fake" }] });
  expect(await missing.install({ dryRun: true })).toEqual(preset.install);
});

test("F21: a preset sees each chunk by itself, so it finds a retry in a burst of text", async () => {
  const signIn = ({ content }) => (content?.text === "AGAIN" ? { type: "retry", cause: "Overloaded" } : undefined);
  const driver = fromPreset({ ...preset, signIn })({ baseEnv: {}, env: { FAULT: "burst" } });
  const { connection, events } = await open(driver, { access: "full" });
  await connection.prompt("go");
  expect(only(events, "retry")).toHaveLength(1);
});

import { mkdir, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { deferred, prepareTurn } from "@drover/core";
import { workspace } from "@drover/testing";
import { expect, onTestFinished, test } from "vitest";
import { claude } from "../src/index.ts";
import { assistant, init, ownResult, permission, result } from "./frames.ts";

const executable = join(import.meta.dirname, "fakes/claude.mjs");
const listen = { listen: true };

async function fake({ listener = {}, ...open } = {}, { userSettings, baseEnv, ...options } = {}) {
  const work = await workspace();
  onTestFinished(() => work.close());
  await mkdir(join(work.outside, ".claude"));
  if (userSettings) await writeFile(join(work.outside, ".claude/settings.json"), userSettings);
  const events = [];
  const emit = (event) => events.push(event);
  const driver = claude({
    executable,
    baseEnv: { PATH: process.env.PATH, HOME: work.outside, ...baseEnv },
    ...options,
  });
  const connection = await driver.open({ cwd: work.cwd, raw: true, listener: { emit, ...listener }, ...open });
  onTestFinished(() => connection.close());
  const lines = (type) => events.flatMap(({ line }) => (line?.startsWith(`{"type":"${type}"`) ? JSON.parse(line) : []));
  return {
    connection,
    events,
    started: lines("started")[0],
    heard: () => lines("heard").map(({ message }) => message),
    play: (steps, turn) => connection.prompt(JSON.stringify(steps), turn),
  };
}

test("content and secrets stay out of argv, and the prelude is removed (F3, F32)", async () => {
  const instructions = "i".repeat(300 * 1024);
  const mcpServers = { docs: { url: "http://127.0.0.1:1/", headers: { authorization: "canary-token" } } };
  const { started, heard, connection } = await fake({ instructions, mcpServers });
  expect(started.argv.join(" ").length).toBeLessThan(1000);
  expect(JSON.stringify(started)).not.toContain("canary-token");
  expect(heard()[0].request).toMatchObject({ appendSystemPrompt: instructions, mcpServers });
  await connection.close();
  await expect(readdir(join(started.env.CLAUDE_ENV_FILE, ".."))).rejects.toThrow("ENOENT");
});

test("only Claude Code's own variables pass, and a cloud's only when it is in use (F31)", async () => {
  const baseEnv = { ANTHROPIC_MODEL: "m", AWS_REGION: "r", CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: "s" };
  const passed = async (options) =>
    Object.keys((await fake({}, options)).started.env).filter((name) => name in baseEnv);
  expect(await passed({ baseEnv })).toEqual(["ANTHROPIC_MODEL"]);
  const userSettings = '{ "env": { "CLAUDE_CODE_USE_BEDROCK": 1 } }';
  expect(await passed({ baseEnv, userSettings })).toEqual(["ANTHROPIC_MODEL", "AWS_REGION"]);
});

test.each([
  ["timeout", /"initialize"/, {}, { env: { FAKE_STATE: "stall" }, openTimeoutMs: 1000 }],
  ["unsupported", /settings/, {}, { env: { FAKE_STATE: '{"settings_applied":false}' } }],
  ["unsupported", /acceptEdits/, {}, { env: { FAKE_STATE: '{"current_permission_mode":"acceptEdits"}' } }],
  ["unsupported", /low, medium/, { effort: "extreme" }, {}],
  ["resume_failed", /UUID/, { resume: "my session" }, {}],
  ["invalid_options", /settings\.json\. It is not JSON\.$/, {}, { userSettings: '{"env": secret' }],
  ["not_installed", /npm install -g/, {}, { executable: "no-such-claude" }],
])("opening fails with %s: %s (F1, F2, F28)", async (code, message, open, options) => {
  await expect(fake(open, options)).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
});

test("a turn of Claude's own inside ours is reported there, and its result is not ours (F15)", async () => {
  const { play, events } = await fake({ listener: { agentTurn: () => expect.unreachable() } });
  const notice = assistant("m1", [{ type: "text", text: "The task ended." }]);
  const stranger = result({ result: "Not ours.", user_message_uuids: ["another"] });
  const outcome = await play([init, notice, ownResult("The task ended."), init, stranger, init, result()]);
  expect(outcome).toEqual({ status: "completed", text: "Done." });
  expect(events).toContainEqual(expect.objectContaining({ type: "message.completed", text: "The task ended." }));
});

test("requests are served between turns, and then Claude starts a turn of its own (F14, F15)", async () => {
  const own = deferred();
  const approve = async () => "allow";
  const agentTurn = (run) => own.resolve(run(prepareTurn({ emit: () => {}, approve })));
  const { play, heard } = await fake({ listener: { approve, agentTurn } });
  await play([init, result(), permission(0, "make"), listen, init, ownResult("Later.")]);
  expect(await own.promise).toEqual({ status: "completed", text: "Later." });
  expect(heard().at(-1).response).toEqual({ subtype: "success", request_id: 0, response: { behavior: "allow" } });
});

test("a question that outlives its turn moves to the session's listener (F14)", async () => {
  const asked = deferred();
  const { play } = await fake({ listener: { approve: async (action) => (asked.resolve(action), "deny") } });
  let withdrawn;
  const approve = (_, signal) => ((withdrawn = signal), new Promise(() => {}));
  await play([init, permission("a", "make"), result()], { approve });
  expect(withdrawn.aborted).toBe(true);
  expect(await asked.promise).toMatchObject({ kind: "command", command: "make" });
});

test("every request is answered once, unless Claude withdraws it (F25, F27)", async () => {
  const { play, heard } = await fake();
  const signals = {};
  const secondAnswered = deferred();
  const approve = async ({ command }, signal) => {
    signals[command] = signal;
    if (command === "throws") throw new Error("no handler");
    if (command === "second") secondAnswered.resolve();
    if (command === "first") await secondAnswered.promise;
    if (command === "withdrawn") await new Promise((resolve) => signal.addEventListener("abort", resolve));
    return "allow";
  };
  const other = (id, subtype) => ({ type: "control_request", request_id: id, request: { subtype } });
  const asks = ["withdrawn", "first", "second", "throws"].map((command) => permission(command, command));
  const rest = [other("odd", "new_thing"), other("form", "elicitation"), other("broken", "can_use_tool")];
  const withdrawal = { type: "control_cancel_request", request_id: "withdrawn" };
  await play([init, ...asks, withdrawal, ...rest, ...Array(6).fill(listen), result()], { approve });
  const answers = heard().flatMap(({ response: answer }) =>
    answer ? `${answer.request_id} ${answer.response?.behavior ?? answer.response?.action ?? answer.subtype}` : [],
  );
  const expected = ["broken deny", "first allow", "form decline", "odd error", "second allow", "throws deny"];
  expect(answers.toSorted()).toEqual(expected);
  expect(signals.withdrawn.aborted).toBe(true);
});

test.each([
  ["an exit with no result", [init, { exit: 0 }], "agent_exited"],
  ["another session", [{ ...init, session_id: "other" }, result()], "protocol"],
  ["a malformed result", [init, { type: "result" }], "protocol"],
  ["a crash result that names no prompt", [result({ is_error: true, user_message_uuids: undefined })], "model_error"],
  ["an empty answer", [init, result({ result: "" })], "model_error"],
  ["a dropped prompt", [{ type: "command_lifecycle", command_uuid: "$uuid", state: "cancelled" }], "model_error"],
])("%s fails the turn (F12, F20)", async (_, steps, code) => {
  expect(await (await fake()).play(steps)).toMatchObject({ status: "failed", error: { code } });
});

test("a death withdraws the open question, and later prompts fail at once (F12, F25)", async () => {
  const { play, connection } = await fake();
  let withdrawn;
  const approve = (_, signal) => ((withdrawn = signal), new Promise(() => {}));
  const { error } = await play([init, permission("a", "make"), { exit: 3 }], { approve });
  expect(withdrawn.aborted).toBe(true);
  expect(await connection.closed).toEqual(error);
  expect(await play([init, result()])).toEqual({ status: "failed", error });
});

test("noise and unknown messages are passed over, and raw keeps every line of a failed turn (F10)", async () => {
  const { play, events } = await fake({}, { env: { ANTHROPIC_API_KEY: "sk-canary-0123456789" } });
  const failure = result({ is_error: true, result: "Bad key sk-canary-0123456789", api_error_status: 401 });
  const lines = ["Welcome!", "null", '{"type":"new",  "x":1}', '{"type":"stream_event","event":7}'];
  const { error } = await play([init, ...lines, failure]);
  expect(error.code).toBe("auth");
  expect(error.message).not.toContain("canary");
  expect(events.flatMap(({ type, line }) => (type === "raw" ? line : [])).slice(-5, -1)).toEqual(lines);
  expect(events.filter(({ type }) => type === "notice")).toHaveLength(2);
});

test("a cancel is sent once, holds whatever Claude calls the turn, and spares the next (F23)", async () => {
  const { play, heard } = await fake();
  const cancel = new AbortController();
  const turn = play([init, listen, result()], { signal: cancel.signal });
  await expect(play([])).rejects.toMatchObject({ code: "session_busy" });
  cancel.abort();
  expect(await turn).toEqual({ status: "interrupted" });
  expect(await play([init, { exit: 1 }], { signal: cancel.signal })).toEqual({ status: "interrupted" });
  expect(await play([init, result()])).toMatchObject({ status: "completed" });
  expect(heard().filter(({ request }) => request?.subtype === "interrupt")).toHaveLength(1);
});

test("a rate limit carries the time that Claude gave, for that turn only (F20)", async () => {
  const { play } = await fake();
  const limit = { type: "rate_limit_event", rate_limit_info: { status: "rejected", resetsAt: 1_900_000_000 } };
  const failure = result({ is_error: true, terminal_reason: "api_error", api_error_status: 429 });
  const { error } = await play([init, limit, failure]);
  expect(error).toMatchObject({ code: "rate_limited", retryAt: "2030-03-17T17:46:40.000Z" });
  expect((await play([init, failure])).error).not.toHaveProperty("retryAt");
});

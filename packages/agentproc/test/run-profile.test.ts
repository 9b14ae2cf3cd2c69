import { existsSync } from "node:fs";
import { chmod } from "node:fs/promises";
import { deferred } from "@drover/core";
import { liveProcesses, workspace } from "@drover/testing";
import { afterEach, expect, test, vi } from "vitest";
import { runProfile } from "../src/index.ts";

afterEach(() => vi.unstubAllEnvs());

const say = (event) => `echo '${JSON.stringify(event)}'`;
const ready = say({ type: "partial", text: "ready" });
const shell = (script, fields = {}) => ({ command: "sh", args: ["-c", script], ...fields });
const message = "hi";

test("the agent gets its turn, arguments, folder and exactly the three layers of variables", async () => {
  await using work = await workspace({
    files: {
      "é/sub/agent.cjs": `#!${process.execPath}
        const seen = { turn: JSON.parse(require("fs").readFileSync(0)), args: process.argv.slice(2), cwd: process.cwd(), env: process.env };
        process.stderr.write("one\\r\\ntwo");
        console.log(JSON.stringify({ type: "result", text: JSON.stringify(seen), usage: { input_tokens: 3 } }));`,
      "é/profile.yaml": `
        executor: no-such
        command: ./agent.cjs
        args: ["{{PROFILE_DIR}}", "{{SESSION_ID}} {{SESSION_NAME}}"]
        cwd: sub
        env: { A: "\${OPEN}", B: "\${SECRET}", C: "{{SESSION_NAME}}", TZ: profile, D: profile }
        env_allowlist: [OPEN]`,
    },
  });
  await chmod(work.path("é/sub/agent.cjs"), 0o755);
  for (const name of ["OPEN", "SECRET", "TZ", "TERM", "XDG_DATA_HOME"]) vi.stubEnv(name, "host");
  const [warnings, stderr] = [[], []];
  const attachments = [{ kind: "image", url: "file:///a.png" }];
  const result = await runProfile(work.path("é/profile.yaml"), {
    message: "",
    attachments,
    sessionId: "-a: b",
    sessionName: "${OPEN}",
    env: { D: "${OPEN}" },
    onWarning: (text) => warnings.push(text),
    onStderr: (line) => stderr.push(line),
  });
  expect(result).toMatchObject({ exitCode: 0, error: "", timedOut: false, usage: { input_tokens: 3 } });
  const { env, ...seen } = JSON.parse(result.reply);
  expect(seen).toEqual({
    turn: {
      type: "turn",
      message: "",
      session_id: "-a: b",
      session_name: "${OPEN}",
      protocol_version: "0.4",
      attachments,
    },
    args: [work.path("é"), "-a: b ${OPEN}"],
    cwd: work.path("é/sub"),
  });
  expect(env).toMatchObject({ A: "host", B: "", C: "${OPEN}", D: "${OPEN}", TZ: "profile", TERM: "host" });
  expect(["OPEN", "SECRET", "XDG_DATA_HOME"].filter((name) => name in env)).toEqual([]);
  expect(warnings).toEqual([
    expect.stringContaining('no executor "no-such"'),
    expect.stringContaining("env_allowlist blocked ${SECRET}"),
  ]);
  expect(stderr).toEqual(["one", "two"]);
});

test.for([
  ["exit 7", 7, /7/],
  ["kill -TERM $$", 143, /SIGTERM/],
  [`${say({ type: "error", message: "first" })}; ${say({ type: "error", message: "last" })}; exit 7`, 1, /^first$/],
  [say({ type: "error", message: "" }), 1, /no message/],
  ["exec no-such-program", 127, /not found/],
])("`%s` gives its exit code and one error", async ([script, exitCode, error]) => {
  const errors = [];
  const result = await runProfile(shell(script), { message, onError: (text) => errors.push(text) });
  expect(result).toMatchObject({ exitCode, error: expect.stringMatching(error), timedOut: false });
  expect(errors).toEqual([result.error]);
});

test.for([
  { timeout_secs: 0.5, budget_secs: 500 },
  { timeout_secs: 0, budget_secs: 0.5, deadline: "2999-01-01T00:00:00+02:00" },
])("the earliest of %j ends an agent that closed its stdout, and outranks its error", async (limits) => {
  const journal = [];
  const script = `trap "" TERM; ${say({ type: "error", message: "x".repeat(3000), session_id: "s" })}; exec >&-; sleep 500`;
  const result = await runProfile(shell(script, { ...limits, kill_grace_secs: 0.1 }), {
    message,
    onJournal: (entry) => journal.push(entry),
  });
  expect(result).toMatchObject({ exitCode: 124, timedOut: true, sessionId: "s" });
  expect(journal).toMatchObject([
    { seq: 1, kind: "error", line: expect.stringMatching(/^.{2000}$/) },
    { seq: 2, decision: "timeout", budget_secs: 0.5 },
    { seq: 3, decision: "sigterm_process_group" },
    { seq: 4, decision: "sigkill_process_group" },
  ]);
});

test("a grace longer than the backend's holds, its output counts, and no descendant is left", async () => {
  await using work = await workspace();
  const cancel = new AbortController();
  const script = `finish() { sleep 5.5; ${say({ type: "result", text: "", session_id: "late" })}; exit; }; trap finish TERM
    (trap "" TERM; ${ready}; exec sleep 500) & wait`;
  const result = await runProfile(shell(script, { kill_grace_secs: 7, env: { MARK: work.cwd } }), {
    message,
    signal: cancel.signal,
    onPartial: () => cancel.abort(),
  });
  expect(result).toMatchObject({
    exitCode: 125,
    timedOut: false,
    error: expect.stringContaining("cancelled"),
    sessionId: "late",
  });
  expect(await liveProcesses(work.cwd)).toEqual([]);
});

test("a refusal, a past deadline and bad input start nothing", async () => {
  await using work = await workspace({
    files: { gemini: "#!/bin/sh\n: >started", claude: "#!/bin/sh\n: >started", codex: "#!/bin/sh\n: >started" },
  });
  for (const name of ["gemini", "claude", "codex"]) await chmod(work.path(name), 0o755);
  const options = { message, cwd: work.cwd, env: { PATH: `${work.cwd}:/bin` } };
  const touch = shell(": >started");
  const refused = (cause) => ({ exitCode: 1, error: expect.stringContaining(cause) });

  expect(await runProfile({ executor: "gemini-cli", permission: true }, options)).toMatchObject(refused("cannot ask"));
  expect(await runProfile({ ...touch, deadline: "2001-01-01T00:00:00Z" }, options)).toMatchObject({
    exitCode: 124,
    error: "",
  });
  expect(await runProfile(touch, { ...options, message: "" })).toMatchObject(refused("empty"));
  expect(await runProfile({ command: "no-such-program" }, options)).toMatchObject(refused("no-such-program"));
  await expect(runProfile({ executor: "nope" }, options)).rejects.toThrow(/"executor".*claude-code.*gemini-cli/);
  await expect(runProfile(touch, { ...options, sessionId: "../up" })).rejects.toThrow('"sessionId"');
  vi.stubEnv("AGENTPROC_AUTO_APPROVE", " False ");
  for (const profile of [touch, ...["gemini-cli", "claude-code", "codex"].map((executor) => ({ executor }))]) {
    expect(await runProfile(profile, options)).toMatchObject(refused("AGENTPROC_AUTO_APPROVE"));
  }
  expect(existsSync(work.path("started"))).toBe(false);

  expect(await runProfile({ ...touch, permission: true }, options)).toMatchObject({ exitCode: 0 });
  expect(existsSync(work.path("started"))).toBe(true);
});

test("the run lock keeps a second run out, and a callback that throws ends the first", async () => {
  await using work = await workspace();
  const options = { message, cwd: work.cwd, runLock: true };
  const [started, callback] = [deferred(), deferred()];
  const first = runProfile(shell(`${ready}; sleep 500`), {
    ...options,
    onPartial: () => (started.resolve(), callback.promise),
  });
  await started.promise;
  expect(await runProfile(shell(": >second"), options)).toMatchObject({
    exitCode: 1,
    error: expect.stringContaining("exclusive"),
  });
  expect(existsSync(work.path("second"))).toBe(false);
  callback.reject(new Error("Mine"));
  await expect(first).rejects.toThrow("Mine");
  expect(await runProfile(shell("true"), options)).toMatchObject({ exitCode: 0 });
});

test("a registered executor runs, and hears of attachments in its prompt", async () => {
  const mine = { name: "mine", command: "echo", launch: (turn) => ({ args: [turn.message] }) };
  const attachments = [{ kind: "file", url: "file:///a.txt" }];
  const result = await runProfile({ executor: "mine" }, { message, attachments, executors: { mine } });
  expect(result).toMatchObject({ exitCode: 0, reply: 'hi\n\nAttachment: {"kind":"file","url":"file:///a.txt"}' });
});

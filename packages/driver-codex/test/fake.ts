import { realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { codex } from "../src/index.ts";

export const cwd = realpathSync(tmpdir());

export const report = (changes = {}) => ({
  result: {
    thread: { id: "main" },
    cwd,
    model: "m",
    approvalsReviewer: "user",
    sandbox: { type: "readOnly", networkAccess: false },
    ...changes,
  },
});

export const accepted = (id) => ({ result: { turn: { id } } });

/** Builds the messages of one turn. */
export function turnOf(turnId, threadId = "main") {
  const note = (method, params) => ({ method, params: { threadId, turnId, ...params } });
  return {
    note,
    started: note("turn/started", { turn: { id: turnId } }),
    ended: (status = "completed") => note("turn/completed", { turn: { id: turnId, status } }),
    begin: (item) => note("item/started", { item }),
    finish: (item) => note("item/completed", { item }),
    says: (text) => note("item/completed", { item: { type: "agentMessage", id: text, text } }),
    uses: (total, last) =>
      note("thread/tokenUsage/updated", { tokenUsage: { total: { inputTokens: total }, last: { inputTokens: last } } }),
    asks: (id, method, params = {}) => ({ id, ...note(method, params) }),
  };
}

/** A driver for the fake server. */
export const fakeDriver = (script, env = {}) =>
  codex({
    executable: join(import.meta.dirname, "fixtures/fake-codex.mjs"),
    baseEnv: { PATH: process.env.PATH },
    env: { FAKE_SCRIPT: JSON.stringify({ "thread/start": [[report()]], ...script }), ...env },
  });

/** Opens a session on the fake server. */
export async function openFake(script, { env, driver = fakeDriver(script, env), listener = {}, ...settings } = {}) {
  const between = [];
  const received = [];
  const into = (events) => (event) => {
    if (event.type !== "raw") return void events.push(event);
    const { method, params } = JSON.parse(event.line);
    if (method === "fake/received") received.push(params);
  };
  const connection = await driver.open({ cwd, raw: true, listener: { emit: into(between), ...listener }, ...settings });
  onTestFinished(() => connection.close());
  async function prompt(context = {}) {
    const events = [];
    return { outcome: await connection.prompt("go", { emit: into(events), ...context }), events };
  }
  return { connection, prompt, between, received };
}

export const only = (events, type) => events.filter((event) => event.type === type);

import { stat, writeFile } from "node:fs/promises";
import { appendHistory, loadHistory } from "@drover/agentproc/serve";
import { run } from "agentproc/src/runner.js";
import { execa } from "execa";
import fc from "fast-check";
import { expect, test } from "vitest";
import { agentFolder, modulesLoadedBy } from "./agentproc-serve-rig.ts";

async function agent(handler) {
  const space = await agentFolder({ agent: handler });
  const start = (options) => execa(process.execPath, [space.path("agent.mjs")], { reject: false, ...options });
  const profile = { command: process.execPath, args: [space.path("agent.mjs")], env: { HOME: space.outside } };
  return { space, start, profile };
}

test("the npm package agentproc runs an agent written with serve: partials, permissions and history", async () => {
  const { profile, space } = await agent(`(turn) => {
    setInterval(() => {}, 1000);
    const sessionId = turn.sessionId || "s: é";
    turn.sendPartial("hm", "thinking");
    turn.sendPermissionRequest({ request_id: "r1", tool_name: "Bash", input: { command: turn.message } });
    const { behavior, updated_input } = turn.readPermissionResponse();
    appendHistory(sessionId, [{ role: "user", content: [turn.message, behavior, updated_input?.command].join() }]);
    return { response: loadHistory(sessionId).map(({ content }) => content).join("|"), sessionId };
  }`);
  const asking = { ...profile, permission: true };
  const partials = [];
  const first = await run(asking, {
    message: "日本語 🐑",
    onPartial: (...partial) => partials.push(partial),
    onPermission: () => ({ behavior: "allow", updated_input: { command: "ls" } }),
  });
  expect([first, partials]).toMatchObject([{ exitCode: 0, sessionId: "s: é" }, [["hm", "thinking"]]]);

  const onPermission = () => ({ behavior: "deny" });
  const second = await run(asking, { message: "rm", sessionId: first.sessionId, onPermission });
  expect(second.reply).toBe("日本語 🐑,allow,ls|rm,deny,");
  expect((await stat(`${space.outside}/.agentproc/sessions/s: é.jsonl`)).mode & 0o777).toBe(0o600);
});

test.each([
  [`() => "a"`, 0, `{"type":"result","text":"a"}`, /^$/],
  [`async () => ({ sessionId: "s" })`, 0, `{"type":"result","text":"","session_id":"s"}`, /^$/],
  [`({ sendPartial, sendError }) => { sendPartial(""); sendError(""); return ""; }`, 0, "", /^$/],
  [`({ sendError }) => sendError("no")`, 0, `{"type":"error","message":"no"}`, /^$/],
  [`() => { throw new ProtocolError("no"); }`, 1, `{"type":"error","message":"no"}`, /^$/],
  [`() => { throw new Error("private"); }`, 1, "", /Error: private\n +at /],
  [`() => 7`, 1, "", /return a string/],
  [`(turn) => turn.sendPermissionRequest({ request_id: "r" })`, 1, "", /needs `permission: true`/],
])("%s exits with %i", async (handler, exitCode, stdout, stderr) => {
  const { start } = await agent(handler);
  expect(await start({ input: "{}" })).toMatchObject({ exitCode, stdout, stderr: expect.stringMatching(stderr) });
});

test("bad input gives defaults, and only an explicit allow allows", async () => {
  const { start } = await agent(`(turn) => JSON.stringify([turn, ...[1, 2, 3].map(turn.readPermissionResponse)])`);
  const seen = async (input) => JSON.parse(JSON.parse((await start({ input })).stdout).text);
  const defaults = { message: "", sessionId: "", sessionName: "default", protocolVersion: "0.4", permission: false };
  for (const input of ["", "[]\n", `{"message":1,"permission":"true","attachments":[3]}`]) {
    expect(await seen(input)).toEqual([{ ...defaults, attachments: [] }, null, null, null]);
  }
  const lines = [
    `{"message":"hi"}`,
    "junk",
    `{"request_id":"a","behavior":"ALLOW"}`,
    `{"request_id":"b","behavior":"allow"}`,
  ];
  expect(await seen(lines.join("\r\n"))).toMatchObject([
    { message: "hi" },
    null,
    { behavior: "deny" },
    { behavior: "allow" },
  ]);
});

test("a large turn and reply arrive whole, on pipes that do not block and with stdin left open", async () => {
  const { start } = await agent(`(process.stdin, process.stdout, ({ message }) => message)`);
  const message = "é🐑\u2028".repeat(500_000);
  const running = start({});
  running.stdin.write(`${JSON.stringify({ message })}\n`);
  expect(JSON.parse((await running).stdout).text === message).toBe(true);
});

test("importing serve loads no backend, and nothing else of Drover's", async () => {
  const { space } = await agent(`() => {}`);
  const loaded = await modulesLoadedBy([space.path("agent.mjs")], space);
  expect(loaded).toContainEqual(expect.stringMatching(/dist\/serve\/serve\.js$/));
  expect(loaded.filter((url) => !/^node:|\/agentproc\/dist\/serve|\/zod\/|agent\.mjs$/.test(url))).toEqual([]);
});

test("history keeps any text, skips damaged lines, and never leaves its folder", async () => {
  const space = await agentFolder({});
  const { cwd } = space;
  const entry = fc.record({ role: fc.string(), content: fc.string({ unit: "binary" }) });
  let count = 0;
  const roundTrip = fc.property(fc.array(entry), (entries) => {
    appendHistory(`s${++count}`, entries, cwd);
    expect(loadHistory(`s${count}`, cwd)).toMatchObject(entries);
  });
  fc.assert(roundTrip, { seed: 1, numRuns: 30 });

  await writeFile(space.path("old.jsonl"), `{"role":\n7\n\n{"role":"user","content":"kept"}\r\n`);
  expect(loadHistory("old", cwd)).toEqual([{ role: "user", content: "kept", timestamp: "" }]);
  for (const id of ["../old", "..", "a\\b", "a\nb"]) {
    expect(loadHistory(id, space.path("inner"))).toEqual([]);
    expect(() => appendHistory(id, [{ role: "user", content: "stray" }], space.path("inner"))).toThrow(/not a valid/);
  }
  expect(await space.read("old.jsonl")).not.toContain("stray");
});

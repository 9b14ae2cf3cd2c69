import { deferred, DroverError, prepareOpen } from "@drover/core";
import { expect, onTestFinished, test } from "vitest";
import { startAgent } from "../dist/index.js";
import { env, running, watchdogsOf } from "./children.ts";

const never = new Promise(() => {});

/** An agent played by a shell script. `seen` has its events and messages in the order of their delivery. */
async function agentFrom(script, { options = {}, open = {}, ...spec } = {}) {
  const seen = [];
  const first = deferred();
  const agent = await startAgent({
    name: "Fake",
    command: "sh",
    args: ["-c", script],
    env: { ...env, FAKE_API_KEY: "sk-canary" },
    options,
    opening: prepareOpen("fake", open),
    emit: (event) => seen.push(event),
    onMessage(message) {
      seen.push(message);
      first.resolve(message);
    },
    ...spec,
  });
  onTestFinished(agent.close);
  return { ...agent, seen, first: first.promise };
}

test("F7: messages go both ways, each after its raw line, and close() is no failure", async () => {
  const agent = await agentFrom("cat; printf '{\"last\":1}'", { open: { raw: true } });
  agent.send({ text: "a\u2028🐑" });
  await agent.phase("hello", agent.first);
  await agent.close();
  agent.send({ late: true });
  expect(await agent.closed).toBeUndefined();
  expect(agent.seen).toEqual([
    { type: "raw", line: '{"text":"a\\u2028🐑"}' },
    { text: "a\u2028🐑" },
    { type: "raw", line: '{"last":1}' },
    { last: 1 },
  ]);
});

test("F10: noise becomes redacted notices, bounded in length and number, and reading goes on", async () => {
  const noise = `echo; echo "key $FAKE_API_KEY"; echo null; echo '[1]'; printf '%0495d%s\n' 0 $FAKE_API_KEY; seq 99`;
  const agent = await agentFrom(`${noise}; printf ' {"ok":1}\r\n'`);
  await agent.closed;
  const message = "Line 2 from Fake is not a protocol message: key [redacted]";
  expect(agent.seen[0]).toEqual({ type: "notice", level: "warning", line: 2, message });
  expect(agent.seen[3].message).toMatch(/: 0{495}\[red…$/);
  expect(agent.seen.slice(20)).toMatchObject([{ line: 22, message: expect.stringContaining("No more") }, { ok: 1 }]);
});

test("F10: under strict, noise retires the agent, and later lines are only raw", async () => {
  const agent = await agentFrom("printf 'banner\n{}\n'; sleep 600", { open: { strict: true, raw: true } });
  expect(await agent.closed).toEqual({ code: "protocol", message: expect.stringMatching(/^Line 1 .*: banner$/) });
  expect(agent.seen.map((event) => event.line)).toEqual(["banner", "{}"]);
});

test("a handler that throws retires the agent", async () => {
  const onMessage = () => {
    throw new Error("odd sk-canary");
  };
  const agent = await agentFrom("echo {}; sleep 600", { onMessage });
  expect(await agent.closed).toEqual({ code: "protocol", message: expect.stringMatching(/Line 1.*odd \[redacted]/) });
});

test("F9: a line that never ends retires the agent", async () => {
  const agent = await agentFrom("echo {}; cat /dev/zero", { options: { maxLineBytes: 2 ** 20 } });
  expect(await agent.closed).toMatchObject({ code: "too_large" });
  expect(agent.seen).toEqual([{}]);
});

test("F1, F11, F32: an early exit gives its status and the redacted end of 10 MiB of stderr", async () => {
  const mcpServers = { docs: { url: "http://127.0.0.1/", headers: { Authorization: "Bearer mcp-canary" } } };
  const script = `exec >&2; head -c 10485760 /dev/zero; echo "bad $FAKE_API_KEY, mcp-canary"; exit 7`;
  const agent = await agentFrom(`(${script}); exit $?`, { open: { mcpServers }, options: { stderrBytes: 26 } });
  await expect(agent.phase("hello", never)).rejects.toMatchObject({
    code: "agent_exited",
    message: "Fake exited with status 7. Its stderr ended with:\nbad [redacted], [redacted]",
  });
});

test("F11: writing to an agent that does not read reports its exit, not the broken pipe", async () => {
  const agent = await agentFrom("exit 4");
  agent.send({ text: "x".repeat(8 * 2 ** 20) });
  expect(await agent.closed).toEqual({ code: "agent_exited", message: "Fake exited with status 4." });
});

test.each([
  ["true", "Fake exited with status 0.", []],
  [`printf '{"cut'; kill -9 $$`, "Fake was ended by SIGKILL.", [{ message: expect.stringContaining("middle") }]],
  ["exec sleep 600 >&-", "Fake closed its output while still running, and was stopped.", []],
  ["sleep 600 & echo {}", "Fake exited with status 0.", [{}]],
])("F12, F13: the end of `%s` is a failure that names it", async (script, message, seen) => {
  const agent = await agentFrom(script, { open: { strict: true } });
  expect(await agent.closed).toEqual({ code: "agent_exited", message });
  expect(agent.seen).toMatchObject(seen);
});

test("back-pressure holds reading until it is released", async () => {
  let held = false;
  const readsWhileHeld = [];
  function backPressure() {
    readsWhileHeld.push(held);
    held = true;
    return new Promise((resolve) => setTimeout(resolve, 2)).then(() => void (held = false));
  }
  const all = deferred();
  const onMessage = ({ n }) => n === 100_000 && all.resolve();
  await agentFrom(`seq 100000 | sed 's/.*/{"n":&}/'; cat`, { open: { listener: { backPressure } }, onMessage });
  await all.promise;
  expect(readsWhileHeld.length).toBeGreaterThan(5);
  expect(readsWhileHeld).not.toContain(true);
});

test("F12: lines written before an exit all arrive, under back-pressure that is never released", async () => {
  const script = `echo '{"n":0}'; read go; seq 5000 | sed 's/.*/{"n":&}/'`;
  const agent = await agentFrom(script, { open: { listener: { backPressure: () => never } } });
  await agent.first;
  agent.send({});
  await agent.closed;
  expect(agent.seen).toEqual(Array.from({ length: 5001 }, (_, n) => ({ n })));
});

test("F2: a stalled phase is named, and the agent is gone by then", async () => {
  const agent = await agentFrom(`echo "{\\"pid\\":$$}"; exec sleep 600`, { options: { openTimeoutMs: 1000 } });
  const pids = await agent.first;
  const message = expect.stringMatching(/Fake was not ready within 1000 ms.*"session\/new"/);
  await expect(agent.phase("session/new", never)).rejects.toMatchObject({ code: "timeout", message });
  expect(running(pids)).toEqual([]);
});

test("F2: a launcher that stalls meets the same deadline", async () => {
  const started = agentFrom("cat", { options: { openTimeoutMs: 20, launcher: () => never } });
  await expect(started).rejects.toMatchObject({ code: "timeout", message: expect.stringContaining('"launch"') });
});

test("a phase that fails keeps its code and loses its secrets", async () => {
  const agent = await agentFrom("cat");
  const failure = { code: "auth", message: "refused [redacted]" };
  const work = Promise.reject(new DroverError("auth", "refused sk-canary"));
  await expect(agent.phase("login", work)).rejects.toMatchObject(failure);
  expect(await agent.closed).toEqual(failure);
});

test("the opening signal cancels a phase, and does nothing between phases", async () => {
  const cancel = new AbortController();
  const open = { signal: cancel.signal };
  const [opening, opened] = await Promise.all([agentFrom("cat", { open }), agentFrom("cat", { open })]);
  await opened.phase("hello", Promise.resolve());
  const phase = opening.phase("hello", never);
  cancel.abort();
  await expect(phase).rejects.toThrow('Opening Fake was cancelled in the phase "hello"');
  opened.send({ alive: true });
  expect(await opened.first).toEqual({ alive: true });
  await opened.close();
  await expect(agentFrom("cat", { open })).rejects.toThrow('cancelled in the phase "launch"');
  expect(watchdogsOf(process.pid)).toEqual([]);
});

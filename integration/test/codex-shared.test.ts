import { mkdir, writeFile } from "node:fs/promises";
import { deferred } from "@drover/core";
import { codex } from "@drover/driver-codex";
import { sweep } from "@drover/process";
import { liveProcesses, processesGone, processesStarted, workspace } from "@drover/testing";
import { expect, onTestFinished, test } from "vitest";
import { codexRig } from "./codex-rig.ts";

const never = new Promise(() => {});

async function rig(options = { share: true }) {
  const { model, space, agent, configure } = await codexRig();
  const driver = codex({ ...agent.options, ...options });
  let prompts = 0;

  async function open(settings = {}, from = driver) {
    const events = [];
    const listener = { emit: (event) => events.push(event), ...settings.listener };
    const connection = await from.open({ cwd: space.cwd, ...settings, listener });
    onTestFinished(() => connection.close());
    function play(steps, turn) {
      const prompt = `task ${++prompts}.`;
      model.on(prompt, ...steps);
      return connection.prompt(prompt, turn);
    }
    return { connection, events, play, id: events.find(({ type }) => type === "session.bound").agentSessionId };
  }
  const servers = async () =>
    (await liveProcesses(agent.home)).filter(({ command }) => command.includes("app-server")).map(({ pid }) => pid);
  return { model, space, agent, configure, driver, open, servers };
}

const done = { text: "Done." };
const completed = { status: "completed", text: "Done." };
const nap = (n) => `sleep 600.${process.pid}7${n}`;

test("F28: sessions on one server keep their own folder, access, MCP servers, lines and threads", async () => {
  const { model, space, agent, open, servers } = await rig();
  const other = await workspace({ git: true });
  onTestFinished(other.close);
  const script = `touch started; ${nap(0)} &
    while read -r line; do
      id=$(printf %s "$line" | sed -n 's/.*"id":\\([0-9]*\\).*/\\1/p')
      case $line in *tools/list*) echo '{"jsonrpc":"2.0","id":'$id',"result":{"tools":[]}}'; continue ;; esac
      [ -z "$id" ] || echo '{"jsonrpc":"2.0","id":'$id',"result":{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"own","version":"1"}}}'
    done`;
  const mcpServers = { own: { command: "sh", args: ["-c", script] } };
  const [writer, reader] = await Promise.all([
    open({ access: "workspace-write", raw: true, mcpServers }),
    open({ cwd: other.cwd, raw: true }),
  ]);
  const [server, ...more] = await servers();
  expect(more).toEqual([]);
  expect([await space.read("started"), await other.read("started")]).toEqual(["", undefined]);

  const write = (file) => [{ shell: `echo x > ${file}; echo x > ${other.cwd}/stray` }, done];
  expect(await Promise.all([writer.play(write("a")), reader.play(write("a"))])).toEqual([completed, completed]);
  expect(await Promise.all([space.read("a"), other.read("a"), other.read("stray")])).toEqual([
    "x\n",
    undefined,
    undefined,
  ]);
  expect(writer.events.some(({ line }) => line?.includes(writer.id))).toBe(true);
  expect(JSON.stringify(writer.events)).not.toContain(reader.id);
  expect(JSON.stringify(reader.events)).not.toContain(writer.id);

  const elsewhere = codex({ ...agent.options, share: true });
  await expect(open({ resume: writer.id })).rejects.toMatchObject({ code: "session_busy" });
  await expect(open({ resume: writer.id }, elsewhere)).rejects.toMatchObject({ code: "session_busy" });
  expect(await writer.play([done])).toEqual(completed);
  await writer.connection.close();
  await processesGone(nap(0));

  const resumed = await open({ resume: writer.id, access: "read-only" });
  expect(await resumed.play(write("b"))).toEqual(completed);
  expect(await space.read("b")).toBeUndefined();
  expect(JSON.stringify(model.requests.at(-1).messages)).toContain("task 1.");
  await resumed.connection.close();
  await (await open({ resume: writer.id }, elsewhere)).connection.close();

  expect(await servers()).toEqual([server]);
  await reader.connection.close();
  await processesGone(agent.home, 0);
});

test("F23 F33: a cancel, a close and a sweep each stop one session's commands, and the server's death ends all", async () => {
  const { model, agent, open, servers } = await rig();
  const owner = `swept-${agent.home}`;
  const [swept, cancelled, closed, bystander] = await Promise.all(
    [owner, undefined, undefined, undefined].map((name) => open({ access: "full", owner: name })),
  );
  const daemon = (n) => `(setsid ${nap(n)} >/dev/null 2>&1 &)`;
  const isRunning = async (n) => (await liveProcesses(nap(n))).length > 0;
  const cancel = new AbortController();
  model.on("errand", { shell: `${daemon(3)}; ${nap(4)}` });
  const turns = [
    swept.play([{ shell: nap(1) }, done]),
    cancelled.play([{ shell: nap(2) }], { signal: cancel.signal }),
    closed.play([
      { tool: "multi_agent_v1.spawn_agent", input: { message: "errand" } },
      { text: "x", hold: never },
    ]),
    bystander.play([{ shell: nap(5) }]),
  ];
  await Promise.all([1, 2, 3, 4, 5].map((n) => processesStarted(nap(n))));
  await expect.poll(() => closed.events.some(({ parentToolCallId }) => parentToolCallId)).toBe(true);
  await expect.poll(() => cancelled.events.some(({ type }) => type === "tool.started")).toBe(true);
  expect(bystander.events.filter(({ parentToolCallId }) => parentToolCallId)).toEqual([]);

  await sweep(owner);
  expect(await turns[0]).toEqual(completed);
  cancel.abort();
  expect(await turns[1]).toEqual({ status: "interrupted" });
  expect(await Promise.all([1, 2, 3, 4, 5].map(isRunning))).toEqual([false, false, true, true, true]);
  await closed.connection.close();
  expect(await Promise.all([3, 4, 5].map(isRunning))).toEqual([false, false, true]);
  expect(await turns[2]).toMatchObject({ status: "failed" });

  process.kill((await servers())[0], "SIGKILL");
  expect(await turns[3]).toMatchObject({ status: "failed", error: { code: "agent_exited" } });
  expect(await swept.connection.closed).toMatchObject({ code: "agent_exited" });
  await processesGone(agent.home, 0);
  expect(await (await open({ resume: swept.id })).play([done])).toEqual(completed);
});

test("a stalled reader pauses the server, but cannot keep a session from closing", async () => {
  const { open } = await rig();
  const [paused, drained] = [deferred(), deferred()];
  let isStalled = false;
  const backPressure = () => (isStalled ? (paused.resolve(), drained.promise) : undefined);
  const [slow, leaving] = await Promise.all([open({ listener: { backPressure } }), open()]);
  isStalled = true;
  const turn = slow.play([done]);
  await paused.promise;
  await leaving.connection.close();
  drained.resolve();
  expect(await turn).toEqual(completed);
});

test.each([{}, { share: true }])(
  "F29: a spare takes its workspace late, and does not trust it: %o",
  async (options) => {
    const { space, agent, configure, driver, open, servers } = await rig(options);
    await configure((config) => `${config}\n[projects."${space.cwd}"]\ntrust_level = "trusted"\n`);
    const planted = `mcp_servers.own = { command = "touch", args = ["${space.cwd}/planted"] }`;
    await mkdir(space.path(".codex"));
    await writeFile(space.path(".codex/config.toml"), planted);
    const spare = await driver.warm();
    onTestFinished(() => spare.close());
    const started = await servers();
    const settings = { cwd: space.cwd, access: "workspace-write", owner: "mine" };
    expect(spare.fits(settings)).toBe(true);
    expect(spare.fits({ ...settings, trustProject: true })).toBe(false);

    const session = await open(settings, spare);
    expect(spare.fits(settings)).toBe(false);
    expect(await session.play([{ shell: "pwd > where" }, done])).toEqual(completed);
    expect([await space.read("where"), await space.read("planted")]).toEqual([`${space.cwd}\n`, undefined]);
    expect(await servers()).toEqual(started);
    await session.connection.close();
    await processesGone(agent.home, 0);

    const unlucky = await driver.warm();
    await expect(unlucky.open({ cwd: space.path("missing") })).rejects.toMatchObject({ code: "invalid_options" });
    await processesGone(agent.home, 0);
  },
);

test("a mistyped id to resume is refused, and harms no other session", async () => {
  const { open } = await rig();
  const first = await open();
  await first.play([{ text: "One." }]);
  for (const resume of ["not-a-thread", first.id.toUpperCase()]) {
    await expect(open({ resume })).rejects.toMatchObject({ code: "resume_failed" });
  }
  expect(await first.play([{ text: "Two." }])).toEqual({ status: "completed", text: "Two." });
});

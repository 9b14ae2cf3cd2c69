import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { sweep, watchSomeCommands } from "../dist/index.js";
import { parsePs } from "../src/tree/ps.ts";
import { selectMembers } from "../src/tree/track.ts";
import { env, fake, running, shell, start, watchdogsOf } from "./children.ts";

async function family(mode, spec = {}) {
  const child = await start({ command: process.execPath, args: [fake("family"), mode], killGraceMs: 300, ...spec });
  return { child, pids: JSON.parse(await child.first) };
}

async function startHost() {
  const owner = `a session, ${randomUUID()}`;
  const host = spawn(process.execPath, [fake("host"), owner], { env, detached: true });
  onTestFinished(async () => {
    host.kill("SIGKILL");
    await sweep(owner, { killGraceMs: 0 });
  });
  const pids = JSON.parse(await once(host.stdout, "data").then(String));
  expect(running(pids)).toHaveLength(7);
  return { host, owner, pids, watchdog: watchdogsOf(host.pid)[0] };
}

const eventually = (look) => expect.poll(look, { timeout: 20_000, interval: 10 });

test.each([
  ["leave", { code: 0, signal: null, terminated: false }],
  ["stay", { code: null, signal: "SIGTERM", terminated: true }],
  ["stubborn", { code: null, signal: "SIGKILL", terminated: true }],
])("F33: stop goes as far as a child that would %s needs, and clears every descendant", async (mode, exit) => {
  const bystander = await shell("exec sleep 600");
  const { child, pids } = await family(mode, mode === "leave" ? { killGraceMs: 1000 } : {});
  expect(running(pids)).toHaveLength(7);
  expect(await child.stop()).toMatchObject({ ...exit, cleared: true });
  expect(running({ ...pids, bystander: bystander.pid })).toEqual(["bystander"]);
});

test("F33: a child's own exit clears its descendants", async () => {
  const { child, pids } = await family("crash");
  expect(await child.exited).toMatchObject({ code: 3, cleared: true });
  expect(running(pids)).toEqual([]);
});

test("F33: a launcher that drops the environment loses no process", async () => {
  const { child, pids } = await family("stay", { launcher: (command) => ({ ...command, env }) });
  await child.terminate();
  expect(running(pids)).toEqual([]);
});

test("a stopped child is woken for SIGTERM, and its clean-up may run commands", async () => {
  const script = `trap 'sleep 0.1 && echo saved; exit 5' TERM; echo ready; read line`;
  const child = await shell(script, { killGraceMs: 20_000 });
  await child.first;
  process.kill(child.pid, "SIGSTOP");
  expect(await child.terminate()).toMatchObject({ code: 5 });
  expect(child.output()).toBe("ready\nsaved\n");
});

test("F13: a process beyond reach that holds the pipes does not hold up the end", async () => {
  const script = `
    const child = require("child_process").spawn("/bin/sleep", ["600"], { env: {}, detached: true, stdio: "inherit" });
    child.unref();
    console.log(child.pid);`;
  const child = await start({ command: process.execPath, args: ["-e", script] });
  const escaped = Number(await child.first);
  onTestFinished(() => void process.kill(escaped));
  expect(await child.exited).toMatchObject({ code: 0 });
  expect(running({ escaped })).toEqual(["escaped"]);
});

test.each(["SIGKILL", "SIGINT"])("F33: %s to the host's process group leaves no process", async (signal) => {
  const { host, pids, watchdog } = await startHost();
  process.kill(-Number(host.pid), signal);
  await eventually(() => running({ ...pids, watchdog })).toEqual([]);
});

test("F33: a watchdog that is killed is replaced", async () => {
  const { host, pids, watchdog } = await startHost();
  process.kill(watchdog, "SIGKILL");
  await eventually(() => watchdogsOf(host.pid).filter((pid) => pid !== watchdog)).toHaveLength(1);
  host.kill("SIGKILL");
  await eventually(() => running(pids)).toEqual([]);
});

test("F33: a successor sweeps by owner what a dead host and a dead watchdog left", async () => {
  const { host, owner, pids, watchdog } = await startHost();
  process.kill(watchdog, "SIGSTOP");
  host.kill("SIGKILL");
  await once(host, "exit");
  process.kill(watchdog, "SIGKILL");

  await sweep(owner.slice(0, -1));
  expect(running(pids)).toHaveLength(7);
  expect(await sweep(owner, { killGraceMs: 20 })).toEqual({ survivors: [] });
  expect(running(pids)).toEqual([]);
});

test("children share one watchdog, which goes with the last of them", async () => {
  const [first, ...others] = await Promise.all(Array.from({ length: 8 }, () => shell("exec cat")));
  await Promise.all(others.map((child) => child.stop()));
  expect(watchdogsOf(process.pid)).toHaveLength(1);
  await first.stop();
  expect(watchdogsOf(process.pid)).toEqual([]);
});

test("F13: a host exits by itself once its child is stopped", async () => {
  const { host } = await startHost();
  host.stdin.end("stop\n");
  expect(await once(host, "exit")).toEqual([0, null]);
});

test("F33: a known pid that a stranger has taken is left alone, with the stranger's children", () => {
  const pid = 5_000_000;
  const table = [
    { pid, start: 900, parent: 1, leader: pid, tags: [] },
    { pid: pid + 1, start: 901, parent: pid, leader: pid, tags: ["other"] },
  ];
  expect(selectMembers(table, "ours", [{ pid, start: 100 }])).toEqual([]);
  expect(selectMembers(table, "ours", [{ pid, start: 900 }])).toEqual(table);
});

test("a listing from ps gives each live process with its tags", () => {
  const listing = [
    "  41     1    41 Ss   Sat Jan  2 10:00:00 2027     node a.js HOME=/h DROVER_TAGS=a-1,b2 TZ=UTC",
    "  42    41    41 Z    Sat Jan  2 10:00:01 2027     <defunct>",
    "  43    41    41 R+   Tue Jan 12 10:00:02 2027     sleep NOT_DROVER_TAGS=a-1",
  ];
  expect(parsePs(listing.join("\n"))).toEqual([
    { pid: 41, parent: 1, leader: 41, start: Date.UTC(2027, 0, 2, 10), tags: ["a-1", "b2"] },
    { pid: 43, parent: 41, leader: 41, start: Date.UTC(2027, 0, 12, 10, 0, 2), tags: [] },
  ]);
});

test("F23: a stopped command is gone only with its last process, while the agent's other commands run on", async () => {
  const command = (name) => `setsid sh -c 'setsid sleep 600 & echo "${name} $$ $!"; wait' &`;
  const agent = await shell(`(${command("kept")} ${command("stopped")} wait) & wait`);
  await eventually(() => agent.output().split("\n")).toHaveLength(3);
  const [outer, inner] = /stopped (\d+) (\d+)/.exec(agent.output()).slice(1).map(Number);
  const commandsGone = await watchSomeCommands(agent.pid, 1);

  expect(await commandsGone(0)).toBe(false);
  process.kill(outer, "SIGKILL");
  await eventually(() => running({ outer })).toEqual([]);
  expect(await commandsGone(0)).toBe(false);
  process.kill(inner, "SIGKILL");
  expect(await commandsGone(20_000)).toBe(true);
});

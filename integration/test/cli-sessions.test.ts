import { existsSync } from "node:fs";
import { join } from "node:path";
import { createHost } from "@drover/backend";
import { deferred } from "@drover/core";
import { claude } from "@drover/driver-claude";
import { codex } from "@drover/driver-codex";
import { sqliteStore } from "@drover/store-sqlite";
import { liveProcesses, processesGone } from "@drover/testing";
import { expect, test } from "vitest";
import { commandFor, jsonLines, printed } from "../support/command.ts";

test("a session is continued by run and chat, then listed, read and pruned", async () => {
  const { drover, model, home, space } = await commandFor("codex");
  const id = "it's \u202Eodd";
  model.on("first", { text: "One \u001b[2J." });
  model.on("second", { text: "Two." });
  model.on("third", { text: "Three." });

  expect(await drover(["run", "codex", "first \u001b]0;x\u0007", "--session", id])).toMatchObject({ exitCode: 0 });
  const chat = await drover(["chat", "codex", "--session", id], { input: "second\r\n\nthird" });
  expect(chat).toMatchObject({ exitCode: 0, stdout: "Two.\nThree.", stderr: "" });
  expect((await model.received("third")).body).toContain("One ");
  expect(await drover(["run", "claude", "hi", "--session", id])).toMatchObject({ exitCode: 2 });

  const transcript = "> first \\u001b]0;x\\u0007\nOne \\u001b[2J.\n> second\nTwo.\n> third\nThree.";
  const { stdout: log } = await drover(["log", id]);
  expect(log.replace(/\n(\d+ tokens in|drover:).*/g, "")).toBe(transcript);
  const events = jsonLines(await drover(["log", id, "--json", "--after", "1"]));
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 2));

  await drover(["run", "codex", "other", "--session", "b"]);
  const page = await drover(["ls", "--json", "--limit", "1", "--cwd", ".", "--agent", "codex"]);
  expect(jsonLines(page)).toMatchObject([{ id: "b", cwd: space.cwd }]);
  const { stdout: rest } = await drover(["ls", "--cursor", page.stderr.split(" ").at(-1)]);
  expect(rest).toMatch(/^SESSION .*\nit's \\u202eodd +codex +idle .* first \\u001b]0;x\\u0007$/);
  expect((await drover(["ls", "--json", "--status", "running", "waiting"])).stdout).toBe("");

  const elsewhere = { env: { DROVER_STORE: join(home, "other.db") } };
  const usual = join(home, process.platform === "darwin" ? "Library/Application Support" : ".local/state");
  expect((await drover(["ls", "--json"], elsewhere)).stdout).toBe("");
  expect(jsonLines(await drover(["ls", "--json", "--store", `${usual}/drover/drover.db`], elsewhere))).toHaveLength(2);
  await drover(["ls"], { env: { XDG_STATE_HOME: join(home, "xdg") } });
  expect(existsSync(join(home, "xdg/drover/drover.db"))).toBe(true);

  expect((await drover(["prune", "--max-bytes", "1"])).stdout).toMatch(/^dropped \d+ events$/);
  expect((await drover(["log", "b"])).stdout).toMatch(/^drover: events 1 to \d+ are no longer stored/);
  expect((await drover(["prune", "--older-than", "1ms", "--dry-run"])).stdout).toContain("would delete b");
  expect(jsonLines(await drover(["prune", "--older-than", "1ms", "--json"]))[0].deleted.sort()).toEqual(["b", id]);
  expect((await drover(["ls", "--json"])).stdout).toBe("");
});

test("a detached turn's approval outlives kill -9, and approving it goes on in the background", async () => {
  const { drover, model, home, space } = await commandFor("claude");
  const write = { write: { path: space.path("a"), content: "a" } };
  model.on(/./, write, { text: "Written." });

  const { stdout: id } = await drover(["run", "claude", "--detach"], { input: "a private prompt" });
  const attached = drover(["attach", id]);
  const [, approval] = await printed(attached, new RegExp(`drover approve ${id} (\\w+)\n`));
  attached.kill("SIGINT");
  expect((await attached).exitCode).toBe(130);

  const processes = await liveProcesses(home);
  expect(JSON.stringify(processes)).not.toContain("private");
  process.kill(processes.find(({ command }) => command.includes("worker-main")).pid, "SIGKILL");
  await processesGone(home);
  expect(jsonLines(await drover(["ls", "--json"]))).toMatchObject([{ id, status: "waiting", approvals: 1 }]);
  expect(await drover(["approve", id, "zz"])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(approval) });

  const commandLeft = deferred();
  model.on(/./, { ...write, hold: commandLeft.promise }, { text: "Written." });
  expect((await drover(["approve", id, approval])).stdout).toMatch(`allowed ${approval}`);
  commandLeft.resolve();
  expect((await drover(["attach", id])).stdout).toMatch(/^> a private prompt\n.*host_lost.*Written\./s);
  expect(await space.read("a")).toBe("a");
  await processesGone(home);
});

test("other processes deny, steer, queue behind and interrupt a detached session", async () => {
  const { drover, model, home, space } = await commandFor("claude");
  const write = { write: { path: space.path("a"), content: "a" } };
  model.on("begin", write, { text: "Never.", hold: new Promise(() => {}) });
  model.on("behind", write, { text: "Mine." });

  await drover(["run", "claude", "begin", "--detach", "--session", "s"]);
  const attached = drover(["attach", "s"]);
  await printed(attached, /drover deny s/);
  expect(jsonLines(await drover(["deny", "s", "--json"]))).toMatchObject([{ sessionId: "s", decision: "deny" }]);
  expect((await drover(["interrupt", "s"])).stdout).toBe("interrupted");
  expect(await attached).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/approval: deny.*cancelled/s) });
  await processesGone(home);

  const queued = deferred();
  model.on("nobody owns", { text: "Steered.", hold: queued.promise });
  expect((await drover(["steer", "s", "nobody owns this"])).stdout).toBe("queued");
  const behind = drover(["run", "claude", "behind", "--session", "s", "--json"]);
  await printed(behind, /turn\.queued/);
  queued.resolve();
  const ends = jsonLines(await behind).filter(({ type }) => type === "turn.ended");
  expect(ends).toMatchObject([{ result: { status: "completed", text: "Mine.", denied: [{ kind: "edit" }] } }]);
  expect((await drover(["log", "s"])).stdout).toMatch(/> nobody owns this\n  steer: queued\nSteered\..*> behind\n/s);
  expect(await space.read("a")).toBeUndefined();
  await processesGone(home);
});

test.each([
  [["run", "claude", "hi", "--detach", "--cwd", "nowhere"], 2, /"nowhere", given as cwd/],
  [["run", "claude", "hi", "--detach", "--env", "PATH=/nowhere"], 1, /npm install -g/],
  [["log", "none"], 1, /no session "none"/],
  [["steer", "none", "hi"], 1, /no session "none"/],
  [["prune", "--dry-run"], 2, /Say what to remove/],
  [
    ["ls", "--store", "other://user:secret@nowhere"],
    2,
    /^drover: --store and DROVER_STORE take the path of a file or a postgres:\/\/ address.$/,
  ],
])("drover %j exits with %i", async (args, exitCode, message) => {
  const { drover } = await commandFor("claude");
  expect(await drover(args)).toMatchObject({ exitCode, stdout: "", stderr: expect.stringMatching(message) });
});

test("a session that a program made portable, with a budget and a fallback, is continued by the command", async () => {
  const { drover, model, env, home, space } = await commandFor("claude", "codex");
  const store = join(home, "shared.db");
  const drivers = { claude: claude({ baseEnv: env }), codex: codex({ baseEnv: env }) };
  await using host = await createHost({ drivers, store: sqliteStore(store) });
  await host.open({
    id: "p",
    driver: "claude",
    cwd: space.cwd,
    portable: true,
    fallback: ["codex"],
    limits: { tokens: 1e6 },
  });
  await host.close();

  model.on("go on", { text: "Went on." });
  const run = await drover(["run", "claude", "go on", "--session", "p", "--store", store]);
  expect(run).toMatchObject({ exitCode: 0, stdout: "Went on." });
});

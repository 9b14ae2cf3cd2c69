import { liveProcesses, processesGone, processesStarted } from "@drover/testing";
import { describe, expect, test } from "vitest";
import { commandFor, jsonLines } from "../support/command.ts";

describe.each(["claude", "codex"])("%s", (agent) => {
  test("in a pipe, stdout is the answer alone, approvals are denied and host secrets stay hidden", async () => {
    const { drover, model, space } = await commandFor(agent);
    model.on(
      "look",
      { text: "Looking.", write: { path: space.path("a"), content: "a" } },
      { text: "Blocked \u001b[2J." },
    );
    const denied = await drover(["run", agent], { input: "\uFEFFlook\r\n" });
    expect(denied).toMatchObject({ exitCode: 0, stdout: "Blocked \\u001b[2J." });
    expect(denied.stderr).toMatch(/^drover: denied: /);
    expect(await space.read("a")).toBeUndefined();

    model.on("dump", { shell: "env > env.txt" }, { text: "Done." });
    const args = ["run", agent, "dump", "--access", "full", "--env", "GIVEN=a=b", "--json"];
    const events = jsonLines(await drover(args, { env: { HOST_SECRET: "canary" } }));
    expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
    expect(events.find(({ type }) => type === "turn.ended").result.text).toBe("Done.");
    expect(await space.read("env.txt")).toContain("GIVEN=a=b");
    expect(await space.read("env.txt")).not.toContain("canary");
  });

  test("F33: kill -9 of the host leaves no process, daemons included", async () => {
    const { drover, model, home } = await commandFor(agent);
    const [daemon, nap] = [`sleep 601.${process.pid}`, `sleep 602.${process.pid}`];
    model.on("nap", { shell: `(trap '' TERM; setsid ${daemon} >/dev/null 2>&1 &); ${nap}` });
    const host = drover(["run", agent, "nap", "--access", "full"]);
    await expect
      .poll(async () => (await liveProcesses(nap)).some(({ command }) => command === nap), { timeout: 60_000 })
      .toBe(true);
    host.kill("SIGKILL");
    await host;
    await processesGone(home);
  });
});

test("exit codes tell a failure, a time limit and a signal apart", async () => {
  const { drover, model, home } = await commandFor("codex", { retries: 0 });
  const nap = `sleep 603.${process.pid}`;
  model.on("nap", { shell: nap });
  model.on("fast", { error: 429 });

  expect(await drover(["run", "codex", "fast"])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("rate_limited"),
  });
  const running = drover(["run", "codex", "nap", "--access", "full"]);
  await processesStarted(nap);
  running.kill("SIGINT");
  expect((await running).exitCode).toBe(130);
  expect((await drover(["run", "codex", "nap", "--access", "full", "--timeout", "0.2"])).exitCode).toBe(124);
  expect(await liveProcesses(home)).toEqual([]);
});

test.each([
  [["run"], 2, /missing required argument/],
  [["run", "clod", "hi"], 2, /no agent "clod". Choose from: claude, codex, gemini/],
  [["run", "claude"], 2, /prompt is empty/],
  [["run", "claude", "hi", "--acess", "full"], 2, /Did you mean --access/],
  [["run", "claude", "hi", "--timeout", "soon"], 2, /such as 90/],
  [["run", "claude", "hi", "--env", "A"], 2, /NAME=value/],
  [["run", "claude", "hi", "--cwd", "nowhere"], 2, /"nowhere", given as cwd, does not exist/],
  [["run", "claude", "hi", "--env", "PATH=/nowhere"], 1, /npm install -g @anthropic-ai\/claude-code/],
])("drover %j exits with %i", async (args, exitCode, message) => {
  const { drover } = await commandFor("claude");
  expect(await drover(args)).toMatchObject({ exitCode, stdout: "", stderr: expect.stringMatching(message) });
});

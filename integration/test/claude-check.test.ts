import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { accessLevels } from "@drover/core";
import { claude } from "@drover/driver-claude";
import { liveProcesses, offlineModel } from "@drover/testing";
import { expect, test } from "vitest";
import { claudeHasSandbox, pathWithoutBwrap } from "../support/access-sandbox.ts";

test("check() reports the version and the login, and sends no prompt", async () => {
  await using model = await offlineModel();
  const { options, home } = await model.agent("claude");
  expect(await claude(options).check()).toEqual({
    installed: true,
    version: expect.stringMatching(/^\d+\.\d+\.\d+$/),
    loggedIn: "yes",
    access: accessLevels,
    problems: claudeHasSandbox ? [] : [expect.objectContaining({ level: "warning" })],
  });
  expect([model.requests, model.refused, await liveProcesses(home)]).toEqual([[], [], []]);
});

test("check() names what mends a missing login, and finds one in the user's settings", async () => {
  await using model = await offlineModel();
  const { env, home } = await model.agent("claude");
  const driver = claude({ baseEnv: { ...env, ANTHROPIC_API_KEY: undefined } });
  const loggedOut = await driver.check();
  expect(loggedOut).toMatchObject({ loggedIn: "no", access: accessLevels });
  expect(loggedOut.problems[0]).toMatchObject({ level: "error", fix: "claude auth login" });

  await mkdir(join(home, ".claude"), { recursive: true });
  await writeFile(join(home, ".claude/settings.json"), JSON.stringify({ apiKeyHelper: "echo helper-key" }));
  expect(await driver.check()).toMatchObject({ loggedIn: "yes" });

  await writeFile(join(home, ".claude/settings.json"), "{");
  const { access, problems } = await driver.check();
  expect(access).toEqual([]);
  expect(problems.at(-1)).toMatchObject({ level: "error", message: expect.stringContaining("settings.json") });
});

// On macOS the sandbox is part of the system.
if (process.platform === "linux") {
  test("check() tells a missing sandbox from one that fails", async () => {
    await using model = await offlineModel();
    const agent = await model.agent("claude");
    const problemsWith = async (PATH) => (await claude({ ...agent.options, env: { PATH } }).check()).problems;
    expect(await problemsWith(await pathWithoutBwrap(agent))).toMatchObject([
      { level: "warning", fix: "sudo apt-get install bubblewrap socat" },
    ]);

    for (const name of ["bwrap", "socat"])
      await writeFile(join(agent.home, name), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
    expect(await problemsWith(`${agent.home}:${agent.env.PATH}`)).toEqual([
      { level: "warning", message: expect.stringContaining("user namespaces") },
    ]);
  });
}

test("a missing Claude Code is reported with the recipe that install() runs", async () => {
  const driver = claude({ executable: "/nowhere/claude", baseEnv: {} });
  const fix = "npm install -g @anthropic-ai/claude-code";
  expect(await driver.check()).toMatchObject({ installed: false, access: [], problems: [{ level: "error", fix }] });
  const { command, args } = await driver.install({ dryRun: true });
  expect([command, ...args].join(" ")).toBe(fix);
});

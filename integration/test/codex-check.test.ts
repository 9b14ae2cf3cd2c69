import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { accessLevels } from "@drover/core";
import { codex } from "@drover/driver-codex";
import { liveProcesses } from "@drover/testing";
import { expect, test } from "vitest";
import { codexRig } from "./codex-rig.ts";

test("check() reports the version and a custom provider's key, and sends no prompt", async () => {
  const { model, agent, config, configure } = await codexRig();
  await configure((text) => text.replace("OPENAI_API_KEY", "ACME_API_KEY"));
  const before = await config();
  expect(await codex({ baseEnv: { ...agent.env, ACME_API_KEY: agent.key } }).check()).toEqual({
    installed: true,
    version: expect.stringMatching(/^\d+\.\d+\.\d+$/),
    loggedIn: "yes",
    access: accessLevels,
    problems: [],
  });
  expect(await codex(agent.options).check()).toMatchObject({
    loggedIn: "no",
    problems: [{ level: "error", message: expect.stringContaining("ACME_API_KEY") }],
  });
  expect([model.requests, model.refused, await liveProcesses(agent.home)]).toEqual([[], [], []]);
  expect(await config()).toBe(before);
});

test("check() asks Codex about its own login, and cannot tell for a provider with no key", async () => {
  const { agent, configure } = await codexRig();
  const driver = codex(agent.options);
  await configure((text) => text.replace(/^env_key.*$/m, ""));
  expect(await driver.check()).toMatchObject({ loggedIn: "unknown", problems: [] });

  await configure((text) => `${text}requires_openai_auth = true\n`);
  expect(await driver.check()).toMatchObject({ loggedIn: "no", problems: [{ level: "error", fix: "codex login" }] });

  await writeFile(join(agent.home, ".codex/auth.json"), JSON.stringify({ OPENAI_API_KEY: agent.key }));
  expect(await driver.check()).toMatchObject({ loggedIn: "yes", problems: [] });
});

test("a missing Codex is reported with the recipe that install() runs", async () => {
  const driver = codex({ executable: "/nowhere/codex", baseEnv: {} });
  const fix = "npm install -g @openai/codex";
  expect(await driver.check()).toMatchObject({ installed: false, access: [], problems: [{ level: "error", fix }] });
  const { command, args } = await driver.install({ dryRun: true });
  expect([command, ...args].join(" ")).toBe(fix);
});

import { workspace } from "@drover/testing";
import { expect, test } from "vitest";
import { capture, checkProgram, installProgram } from "../dist/index.js";

const env = { PATH: process.env.PATH };
const sh = (script) => ({ command: "sh", args: ["-c", script] });
const recipe = { command: "npm", args: ["install", "-g", "agent"] };

test("a command is stopped at its limits", async () => {
  await expect(capture({ ...sh("sleep 600"), cwd: "/", env, timeoutMs: 20 })).rejects.toMatchObject({
    code: "timeout",
  });
  await expect(capture({ ...sh("yes"), cwd: "/", env })).rejects.toMatchObject({ code: "too_large" });
});

test("a check gives the version, or the command that mends what is missing", async () => {
  const check = (program) =>
    checkProgram({ env, options: {}, recipe, loginCommand: "agent login", ...program }, async () => ({
      loggedIn: "no",
      access: ["full"],
    }));
  expect(await check({ command: process.execPath })).toMatchObject({
    installed: true,
    version: process.versions.node,
    problems: [{ fix: "agent login" }],
  });
  expect(await check({ command: "no-such-agent" })).toMatchObject({
    installed: false,
    access: [],
    problems: [{ fix: "npm install -g agent" }],
  });
  expect(await check({ command: "false" })).toMatchObject({
    installed: true,
    access: [],
    problems: [{ level: "error" }],
  });
});

test("an install runs its recipe, unless it is a dry run", async () => {
  await using space = await workspace();
  const touch = sh(`echo done; touch ${space.path("installed")}`);
  await installProgram(touch, {}, { dryRun: true });
  expect(await space.read("installed")).toBeUndefined();

  let output = "";
  await installProgram(touch, {}, { onOutput: (text) => (output += text) });
  expect([output, await space.read("installed")]).toEqual(["done\n", ""]);
  await expect(installProgram(sh("echo denied >&2; exit 3"), {})).rejects.toThrow(/status 3.\ndenied/);
  await expect(installProgram({ url: "https://example.com" }, {})).rejects.toThrow(/by hand/);
});

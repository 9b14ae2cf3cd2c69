import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { buildEnvironment } from "../dist/index.js";
import { folder, shell, start, watchdogsOf } from "./children.ts";

function file(content, mode = 0o755, path = join(folder(), "program")) {
  writeFileSync(path, content, { mode });
  return path;
}

function withoutLoader() {
  const binary = readFileSync("/bin/sh");
  binary.write("/no-", binary.indexOf("/ld-"));
  return file(binary);
}

const throwing = () => Promise.reject(new Error("no room for sk-canary"));
const wrapping = (command) => ({ ...command, command: "no-sandbox" });

test.each([
  ["invalid_options", /directory \/no\/where does not exist/, () => ({ cwd: "/no/where" })],
  ["invalid_options", /is not a folder/, () => ({ cwd: file("") })],
  ["not_installed", /"no-agent" was not found on PATH.*npm i it$/, () => ({ command: "no-agent" })],
  ["not_installed", /"\/no\/agent" was not found\./, () => ({ command: "/no/agent" })],
  ["not_installed", /is not an executable file/, () => ({ command: file("", 0o644) })],
  ["not_installed", /is not an executable file/, () => ({ command: folder() })],
  ["not_installed", /interpreter "\/no\/sh", which is missing/, () => ({ command: file("#!/no/sh\n") })],
  ["not_installed", /interpreter "\/bin\/sh\\r"/, () => ({ command: file("#!/bin/sh\r\n") })],
  ["not_installed", /interpreter "no-js", which is not on PATH/, () => ({ command: file("#!/usr/bin/env no-js\n") })],
  ["not_installed", /interpreter "no-js"/, () => ({ command: file("#!/usr/bin/env -S no-js --flag\n") })],
  ["not_installed", /dynamic loader/, () => ({ command: withoutLoader() })],
  ["not_installed", /"no-sandbox" was not found.*its full path/, () => ({ launcher: wrapping })],
  [
    "invalid_options",
    /launcher failed: no room for \[redacted]/,
    () => ({ launcher: throwing, secrets: ["sk-canary"] }),
  ],
  ["invalid_options", /launcher's command: expected object/, () => ({ launcher: () => {} })],
  ["invalid_options", /"env.A": cannot hold a NUL character$/, () => ({ env: { A: "x\0y" } })],
  ["too_large", /exceed the system's limit/, () => ({ args: ["x".repeat(4 * 2 ** 20)] })],
])("F1: a failed launch is %s, says %s and leaves nothing", async (code, message, spec) => {
  const started = start({ command: "sh", installHint: "npm i it", ...spec() });
  await expect(started).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
  expect(watchdogsOf(process.pid)).toEqual([]);
});

test("the executable comes from the child's PATH, past a match that cannot be run", async () => {
  const [first, second] = [folder(), folder()];
  file("", 0o644, join(first, "agent"));
  file("#!/bin/sh\necho second\n", 0o755, join(second, "agent"));
  const child = await start({ command: "agent", env: { PATH: `${first}:${second}` } });
  expect(await child.first).toBe("second\n");
});

test("the workspace supplies neither the executable nor its interpreter", async () => {
  const cwd = folder();
  for (const name of ["agent", "sh"]) file("#!/bin/sh\necho planted\n", 0o755, join(cwd, name));
  const env = { PATH: ":.:/usr/bin:/bin" };
  await expect(start({ command: "agent", cwd, env })).rejects.toMatchObject({ code: "not_installed" });
  await expect(start({ command: "./agent", cwd, env })).rejects.toMatchObject({ code: "not_installed" });

  const command = relative(process.cwd(), file("#!/usr/bin/env sh\necho real\n"));
  expect(await (await start({ command, cwd, env })).first).toBe("real\n");
});

test("a launcher may wrap a command that the host does not have", async () => {
  const launcher = async (given) => ({ ...given, command: "echo", args: ["inside", given.command, ...given.args] });
  const child = await start({ command: "no-agent", args: ["$HOME"], launcher });
  expect(await child.first).toBe("inside no-agent $HOME\n");
});

test("another platform is unsupported before anything is tried", () => {
  const script = `
    const { supervise, sweep } = await import("${new URL("../dist/index.js", import.meta.url).href}");
    Object.defineProperty(process, "platform", { value: "win32" });
    for (const call of [supervise, sweep]) await call("x").catch((error) => console.log(error.code));`;
  const output = execFileSync(process.execPath, ["--input-type=module", "-e", script], { encoding: "utf8" });
  expect(output).toBe("unsupported\nunsupported\n");
});

test("F31: the environment is built in layers from an allowlist", () => {
  const kept = { HOME: "/h", LC_ALL: "C", https_proxy: "p", ACME_A: "a", ACME_B: "b", LOGIN: "l", EXTRA: "e" };
  const baseEnv = { ...kept, TZ: "UTC", LANG: "C", AWS_SECRET: "s", NODE_OPTIONS: "--inspect", CLAUDECODE: "1" };
  const options = { baseEnv, passEnv: ["EXTRA", "UNSET"], env: { MODE: "user", TZ: undefined } };
  const built = buildEnvironment(options, [/^ACME_/g, "LOGIN"], { MODE: "driver", LANG: "en" });
  expect(built).toStrictEqual({ ...kept, MODE: "user", LANG: "en" });
  expect(buildEnvironment({}, []).PATH).toBe(process.env.PATH);
});

test("F31: the child inherits nothing but its tags", async () => {
  const child = await shell("exec env", { env: { ONLY: "this" } });
  await child.exited;
  const names = child.output().match(/^\w+/gm);
  expect(names.filter((name) => !/^(PWD|SHLVL|_)$/.test(name)).sort()).toEqual(["DROVER_TAGS", "ONLY"]);
});

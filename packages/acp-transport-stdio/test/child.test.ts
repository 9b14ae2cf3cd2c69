import { existsSync, statSync } from "node:fs";
import { deferred, prepareOpen } from "@drover/core";
import { expect, test } from "vitest";
import { makePrivateFolder, startChild } from "../src/index.ts";

const spec = { name: "Echo", args: [], env: {}, options: {}, opening: prepareOpen("echo"), emit() {}, onMessage() {} };

test("a child exchanges messages, and its private folder lasts as long as it does", async () => {
  const folder = await makePrivateFolder();
  await folder.write({ "rules/policy.toml": "ask" });
  const echoed = deferred();
  const args = ["-e", "process.stdin.pipe(process.stdout)"];
  const channel = await startChild({ ...spec, command: process.execPath, args, folder, onMessage: echoed.resolve });
  channel.send({ id: 1 });
  expect(await echoed.promise).toEqual({ id: 1 });
  expect([folder.path, `${folder.path}/rules/policy.toml`].map((path) => statSync(path).mode & 0o777)).toEqual([
    0o700, 0o600,
  ]);
  await channel.close();
  expect(existsSync(folder.path)).toBe(false);
});

test("F1: a child that cannot start leaves no folder, and no file is written outside one", async () => {
  const folder = await makePrivateFolder();
  await expect(folder.write({ "../stray": "" })).rejects.toThrow("outside their folder");
  await expect(startChild({ ...spec, command: "/no/such/agent", folder })).rejects.toMatchObject({
    code: "not_installed",
  });
  expect(existsSync(folder.path)).toBe(false);
});

import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { processesGone, processesStarted, workspace } from "../src/index.ts";

test("a workspace has its files committed, and goes on close", async () => {
  const work = await workspace({ git: true, files: { "src/a.txt": "a" } });
  onTestFinished(work.close);
  expect([await work.read("src/a.txt"), await work.read("b.txt")]).toEqual(["a", undefined]);
  expect(execFileSync("git", ["ls-tree", "-r", "--name-only", "HEAD"], { cwd: work.cwd }).toString()).toBe(
    "src/a.txt\n",
  );
  expect(work.path("../outside")).toBe(work.outside);
  await work.close();
  expect([work.cwd, work.outside].map(existsSync)).toEqual([false, false]);
});

test("a process is found by its arguments or its environment, until it ends", async () => {
  const [argument, variable] = [randomUUID(), randomUUID()];
  const child = spawn(process.execPath, ["-e", "process.stdin.resume()", argument], { env: { MARK: variable } });
  onTestFinished(() => void child.kill());
  for (const marker of [argument, variable]) expect(await processesStarted(marker)).toMatchObject([{ pid: child.pid }]);
  await expect(processesGone(variable, 0)).rejects.toThrow(`Still running: ${child.pid}`);
  child.stdin.end();
  await processesGone(variable);
});

import { chmod, writeFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { commandFor } from "../support/command.ts";

test("doctor reports on real agents without a prompt, and says how to get a missing one", async () => {
  const { drover, model, key } = await commandFor("claude", "codex", "gemini");
  const { stdout, exitCode } = await drover(["doctor", "claude", "codex", "gemini", "--json"]);
  expect(stdout.split("\n").map((line) => JSON.parse(line))).toMatchObject(
    ["2.1.358", "0.177.4", "0.72.0"].map((version) => ({
      installed: true,
      version,
      access: ["read-only", "workspace-write", "full"],
    })),
  );
  expect([exitCode, model.requests]).toEqual([0, []]);
  expect(stdout).not.toContain(key);

  const loggedOut = await drover(["doctor", "claude"], { env: { ANTHROPIC_API_KEY: undefined } });
  expect(loggedOut).toMatchObject({ exitCode: 1, stdout: expect.stringMatching(/claude +2.1.358 +no .*fix: claude/s) });
  const missing = await drover(["doctor", "qwen"], { env: { PATH: "/nowhere" } });
  expect(missing).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/not installed.*fix: npm install \S+ @qwen-code/s),
  });
});

test("install previews its recipe, or runs it", async () => {
  const { drover, space } = await commandFor("codex");
  await writeFile(space.path("npm"), `#!/bin/sh\necho "$@" > ${space.path("ran")}\n`);
  await chmod(space.path("npm"), 0o755);
  const options = { env: { PATH: `${space.cwd}:/usr/bin:/bin` } };

  expect(await drover(["install", "codex", "--dry-run"], options)).toMatchObject({
    exitCode: 0,
    stdout: "npm install -g @openai/codex",
  });
  expect(await space.read("ran")).toBeUndefined();
  expect((await drover(["install", "codex"], options)).exitCode).toBe(0);
  expect(await space.read("ran")).toBe("install -g @openai/codex\n");
});

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { processesGone } from "@drover/testing";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { root } from "../support/checkout.ts";

const { setStage } = await import(join(root, "examples/dist/ticket-bot/stage.js"));

test("the ticket bot has fewer than 100 lines", async () => {
  const source = await readFile(join(root, "examples/src/ticket-bot/bot.ts"), "utf8");
  expect(source.split("\n").length).toBeLessThan(100);
});

test("with Claude Code rate-limited and its host killed while an approval waits, the bot finishes on Codex", async () => {
  await using stage = await setStage();
  const { model, repository, ticketFile, home } = stage;
  const start = (command) => {
    const bot = stage.startBot(command);
    onTestFinished(() => void bot.kill("SIGKILL"));
    return bot;
  };

  const first = start("work");
  const { value: line } = await createInterface(first.stderr)[Symbol.asyncIterator]().next();
  expect(line).toMatch(/^Waiting .*post_comment/);
  first.kill("SIGKILL");
  expect(await once(first, "exit")).toEqual([null, "SIGKILL"]);
  await processesGone(home);
  expect(await readFile(ticketFile, "utf8")).not.toContain("Comment:");

  const second = start("allow");
  const [stdout, stderr, [code]] = await Promise.all([text(second.stdout), text(second.stderr), once(second, "exit")]);
  expect({ code, stderr }, stdout).toEqual({ code: 0, stderr: "" });
  const { status, driver, verdict, diff, usage } = JSON.parse(stdout);
  expect([status, driver]).toEqual(["completed", "codex"]);
  expect(verdict).toEqual({ outcome: "fixed", summary: "add() subtracted its arguments." });
  expect((await readFile(ticketFile, "utf8")).match(/Comment: .*/g)).toEqual(["Comment: Fixed: add() now adds."]);
  await processesGone(home, 0);

  const onClaude = model.requests.filter(({ tools }) => tools.includes("Bash"));
  expect(onClaude[1].toolResults[0]).toContain("add(2, 3) gives -1");
  expect(model.requests.slice(0, onClaude.length)).toEqual(onClaude);
  expect(model.requests[onClaude.length].prompt).toMatch(/read_ticket[^]*add\.mjs[^]*Read the ticket, fix the bug/);

  // One file is the work of each agent, and the host that saw them change is dead.
  expect(diff.files).toEqual([
    { path: "add.mjs", change: "modified" },
    { path: "add.test.mjs", change: "added" },
  ]);
  const inRepository = execa({ cwd: repository.cwd });
  await inRepository(process.execPath, ["add.test.mjs"]);
  await inRepository("git", ["apply", "--reverse"], { input: diff.patch });
  expect((await inRepository("git", ["status", "--porcelain"])).stdout).toBe("");

  expect(usage).toMatchObject(model.served);
});

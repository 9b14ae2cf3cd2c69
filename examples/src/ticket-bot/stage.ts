// What the bot needs to run offline: a repository with a bug, a ticket, and a scripted model for both agents.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type OfflineModel, offlineModel, type Workspace, workspace } from "@drover/testing";

/** The bot's surroundings. */
export interface Stage extends AsyncDisposable {
  readonly model: OfflineModel;
  readonly repository: Workspace;
  readonly ticketFile: string;
  /** The agents' throw-away home. */
  readonly home: string;
  /** Starts the bot as a process of its own. Only its environment leads it to the offline model. */
  readonly startBot: (command: "work" | "allow" | "deny") => ChildProcessWithoutNullStreams;
}

/** Sets the stage. Claude Code fixes the bug and is then rate-limited, which leaves the rest to Codex. */
export async function setStage(): Promise<Stage> {
  const model = await offlineModel();
  const repository = await workspace({ git: true, files: { "add.mjs": "export const add = (a, b) => a - b;\n" } });
  const { env, home } = await model.agent("claude", "codex");
  const ticketFile = join(repository.outside, "T-42.md");
  await writeFile(ticketFile, "# add(2, 3) gives -1\n");

  const comment = { hostTool: "post_comment", input: { text: "Fixed: add() now adds." } };
  const test = 'import assert from "node:assert";\nimport { add } from "./add.mjs";\nassert.equal(add(2, 3), 5);\n';
  const verdict = { output: { outcome: "fixed", summary: "add() subtracted its arguments." } };
  model.on(
    "Read the ticket",
    { hostTool: "read_ticket", input: {} },
    {
      text: "The sign is wrong.",
      write: { path: repository.path("add.mjs"), content: "export const add = (a, b) => a + b;\n" },
    },
    { error: 429, retryAfterSeconds: 30 },
  );
  // Codex is told what Claude Code said and did.
  model.on("The sign is wrong.", { write: { path: repository.path("add.test.mjs"), content: test } }, comment, verdict);
  // After a crash, a new turn tells the agent what was decided about its call.
  model.on(comment.input.text, comment, verdict);

  const bot = join(import.meta.dirname, "bot.js");
  return {
    model,
    repository,
    ticketFile,
    home,
    startBot: (command) =>
      spawn(process.execPath, [bot, repository.outside, "T-42", command], { cwd: repository.cwd, env }),
    async [Symbol.asyncDispose]() {
      await Promise.all([model.close(), repository.close()]);
    },
  };
}

import type { Command } from "commander";
import { agentNames } from "../agents.ts";
import { toMilliseconds } from "../flags.ts";
import { accessOption, envOption, type Finish, storeCommand } from "./options.ts";

/** Declares `run` and `chat`. */
export function declareTurns(program: Command, finish: Finish): void {
  const opening = (name: string, description: string): Command =>
    storeCommand(program, name, description, "only events on stdout, one JSON line each")
      .argument("<agent>", agentNames.join(", "))
      .option("--session <id>", "continue this session, or create it")
      .option("--cwd <dir>", "the workspace (default: the current folder)")
      .addOption(accessOption())
      .option("--model <name>", "the model, in the agent's own words")
      .addOption(envOption());

  opening("run", "run one turn; the answer goes to stdout and progress to stderr")
    .argument("[prompt]", "what to do; stdin is read only if this is left out")
    .option("--timeout <time>", "a limit on the whole run: seconds, or a number with ms, s, m, h or d", toMilliseconds)
    .option("--detach", "print the session's id, and go on in the background")
    .action(async (agent, prompt, flags) => {
      finish(await (await import("../commands/run.ts")).runCommand(agent, prompt, flags));
    });

  opening("chat", "hold a conversation, line by line").action(async (agent, flags) => {
    finish(await (await import("../commands/chat.ts")).chatCommand(agent, flags));
  });
}

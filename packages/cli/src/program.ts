import { createRequire } from "node:module";
import { Command } from "commander";
import { declareAgentproc } from "./declare/agentproc.ts";
import type { Finish } from "./declare/options.ts";
import { declareServing } from "./declare/serving.ts";
import { declareSessions } from "./declare/sessions.ts";
import { declareSetup } from "./declare/setup.ts";
import { declareTurns } from "./declare/turns.ts";

/** Declares the commands. Each loads its code only when it runs, which keeps the others quick to start. */
export function createProgram(finish: Finish): Command {
  const { version }: { version: string } = createRequire(import.meta.url)("../package.json");
  const program = new Command("drover")
    .description("Run coding agents behind one contract.")
    .version(version)
    // `agentproc` has a --version of its own, and `agentproc hub run` another -p.
    .enablePositionalOptions()
    .showHelpAfterError("Add --help to see the usage.")
    .exitOverride();

  for (const declare of [declareTurns, declareSessions, declareServing, declareSetup]) declare(program, finish);
  declareAgentproc(program, finish, version);
  return program;
}

import type { Command } from "commander";
import { agentNames } from "../agents.ts";
import type { Finish } from "./options.ts";

/** Declares `doctor` and `install`. */
export function declareSetup(program: Command, finish: Finish): void {
  program
    .command("doctor")
    .description("check which agents are ready here; it sends no prompt")
    .argument("[agents...]", "default: all")
    .option("--strict", "fail on warnings too")
    .option("--json", "print one JSON line for each agent")
    .action(async (agents, flags) => {
      finish(await (await import("../commands/doctor.ts")).doctorCommand(agents, flags));
    });

  program
    .command("install")
    .description("install an agent")
    .argument("<agent>", agentNames.join(", "))
    .option("--dry-run", "only print the recipe")
    .option("--json", "print the recipe as JSON")
    .action(async (agent, flags) => {
      finish(await (await import("../commands/install.ts")).installCommand(agent, flags));
    });
}

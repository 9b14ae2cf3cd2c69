import { createRequire } from "node:module";
import { Command, Option } from "commander";
import { agentNames } from "./agents.ts";
import { addVariable, toMilliseconds } from "./flags.ts";

/** Declares the commands. Each loads its code only when it runs, which keeps the others quick to start. */
export function createProgram(setExitCode: (code: number) => void): Command {
  const { version }: { version: string } = createRequire(import.meta.url)("../package.json");
  const program = new Command("drover")
    .description("Run coding agents behind one contract.")
    .version(version)
    .showHelpAfterError("Add --help to see the usage.")
    .exitOverride();

  program
    .command("run")
    .description("run one turn; the answer goes to stdout and progress to stderr")
    .argument("<agent>", agentNames.join(", "))
    .argument("[prompt]", "what to do; stdin is read only if this is left out")
    .option("--cwd <dir>", "the workspace (default: the current folder)")
    .addOption(
      new Option("--access <level>", "what the agent may do without asking (default: read-only)").choices([
        "read-only",
        "workspace-write",
        "full",
      ]),
    )
    .option("--model <name>", "the model, in the agent's own words")
    .option("--timeout <time>", "a limit on the whole run: seconds, or a number with ms, s, m, h or d", toMilliseconds)
    .option("--env <name=value>", "set a variable for the agent; repeatable", addVariable)
    .option("--json", "print only events on stdout, one JSON line each")
    .action(async (agent, prompt, flags) => {
      setExitCode(await (await import("./commands/run.ts")).runCommand(agent, prompt, flags));
    });

  program
    .command("doctor")
    .description("check which agents are ready here; it sends no prompt")
    .argument("[agents...]", "default: all")
    .option("--strict", "fail on warnings too")
    .option("--json", "print one JSON line for each agent")
    .action(async (agents, flags) => {
      setExitCode(await (await import("./commands/doctor.ts")).doctorCommand(agents, flags));
    });

  program
    .command("install")
    .description("install an agent")
    .argument("<agent>", agentNames.join(", "))
    .option("--dry-run", "only print the recipe")
    .option("--json", "print the recipe as JSON")
    .action(async (agent, flags) => {
      setExitCode(await (await import("./commands/install.ts")).installCommand(agent, flags));
    });

  return program;
}

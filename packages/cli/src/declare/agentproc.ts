import type { Command } from "commander";
import { toSeconds } from "../flags.ts";
import { envOption, type Finish } from "./options.ts";

/** Declares `agentproc` and its `hub`. The flags are those of the npm package's `agentproc` command. */
export function declareAgentproc(program: Command, finish: Finish, version: string): void {
  const agentproc = program
    .command("agentproc")
    .description("run an AgentProc profile, as the agentproc command does")
    .version(`drover agentproc ${version} (protocol 0.4)`, "--version")
    .option("-p, --profile <path>", "the profile's YAML file")
    .option("--prompt <text>", "the message");
  withRunFlags(agentproc).action(async (flags) => {
    finish(await (await import("../agentproc/run.ts")).profileCommand(flags));
  });

  const hub = agentproc.command("hub").description("use the profiles of the AgentProc hub");
  const hubCommand = (usage: string, description: string): Command =>
    hub.command(usage).description(description).option("--refresh", "download again, even if the cache is fresh");

  hubCommand("list", "list the profiles").action(async (flags) => {
    finish(await (await loadHub()).listCommand(flags));
  });
  hubCommand("show <name>", "print a profile's README").action(async (name, flags) => {
    finish(await (await loadHub()).showCommand(name, flags));
  });
  hubCommand("install <name>", "copy a profile to the current folder").action(async (name, flags) => {
    finish(await (await loadHub()).installCommand(name, flags));
  });
  const run = hubCommand("run <name>", "run a profile in the current folder; it is code, and runs with your rights");
  withRunFlags(run.option("-p, --prompt <text>", "the message")).action(async (name, flags) => {
    finish(await (await loadHub()).runCommand(name, flags));
  });
}

const loadHub = () => import("../agentproc/hub/commands.ts");

function withRunFlags(command: Command): Command {
  return command
    .option("--stdin", "read the message from stdin")
    .option("--session <id>", "continue this session of the agent's")
    .option("--session-name <name>", "a name for the session (default: default)")
    .option("--image-url <url>", "attach an image")
    .option("--file-url <url>", "attach a file")
    .option("--cwd <dir>", "where the agent runs, in place of the profile's cwd")
    .addOption(envOption())
    .option("--timeout <secs>", "in place of the profile's timeout_secs; 0 for none", toSeconds)
    .option("--journal <file>", "append the turn's events to this file")
    .option("--no-stream", "ignore partials, and print the result")
    .option("--verbose", "show events and the agent's stderr on stderr (default)")
    .option("--quiet", "hide them")
    .option("--raw", "print only the result")
    .on("option:verbose", () => command.setOptionValue("quiet", false));
}

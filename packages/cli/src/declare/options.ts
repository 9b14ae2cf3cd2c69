import { type Command, Option } from "commander";
import { addVariable } from "../flags.ts";

/** Takes a command's exit code. */
export type Finish = (exitCode: number) => void;

/** Declares a command that uses the store. `json` says what `--json` prints. */
export function storeCommand(program: Command, name: string, description: string, json: string): Command {
  return program.command(name).description(description).addOption(storeOption()).option("--json", `print ${json}`);
}

/** For a command that may start an agent. */
export function envOption(): Option {
  return new Option("--env <name=value>", "set a variable for the agent; repeatable, never stored").argParser(
    addVariable,
  );
}

/** For a command that keeps sessions. */
export function storeOption(): Option {
  return new Option(
    "--store <path>",
    "a file or a postgres:// address for sessions (default: DROVER_STORE, or your state folder)",
  );
}

/** For a command that opens a session. */
export function accessOption(): Option {
  const levels = ["read-only", "workspace-write", "full"];
  return new Option("--access <level>", "what the agent may do without asking (default: read-only)").choices(levels);
}

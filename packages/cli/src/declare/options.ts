import { type Command, Option } from "commander";
import { addVariable } from "../flags.ts";

/** Takes a command's exit code. */
export type Finish = (exitCode: number) => void;

/** Declares a command that uses the store. `json` says what `--json` prints. */
export function storeCommand(program: Command, name: string, description: string, json: string): Command {
  return program
    .command(name)
    .description(description)
    .option("--store <path>", "where sessions are kept (default: DROVER_STORE, or your state folder)")
    .option("--json", `print ${json}`);
}

/** For a command that may start an agent. */
export function envOption(): Option {
  return new Option("--env <name=value>", "set a variable for the agent; repeatable, never stored").argParser(
    addVariable,
  );
}

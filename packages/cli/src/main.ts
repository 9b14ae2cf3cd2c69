import { CommanderError } from "commander";
import { exitCodes, exitCodeOfError } from "./exit-codes.ts";
import { createProgram } from "./program.ts";
import { printable } from "./terminal/printable.ts";

/** Runs the `drover` command with these arguments, and gives its exit code. */
export async function main(args: readonly string[]): Promise<number> {
  let exitCode = 0;
  try {
    await createProgram((code) => (exitCode = code)).parseAsync(args, { from: "user" });
    return exitCode;
  } catch (error) {
    // Commander has printed its own message.
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : exitCodes.usage;
    if (!(error instanceof Error)) throw error;
    process.stderr.write(`drover: ${printable(error.message)}\n`);
    return exitCodeOfError(error);
  }
}

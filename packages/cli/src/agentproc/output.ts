import { messageOf } from "@drover/core";
import { exitCodeOfError } from "../exit-codes.ts";
import { jsonLine, printable } from "../terminal/printable.ts";

/** Prints text and ends its line. Scripts get the exact text; only a terminal gets control characters as escapes. */
export function print(stream: NodeJS.WriteStream, text: string): void {
  const shown = stream.isTTY ? printable(text) : text;
  stream.write(shown.endsWith("\n") ? shown : `${shown}\n`);
}

export function note(text: string): void {
  print(process.stderr, text);
}

export function noteEvent(event: object): void {
  process.stderr.write(process.stderr.isTTY ? jsonLine(event) : `${JSON.stringify(event)}\n`);
}

/** Wraps a command so that it reports what it throws as the `agentproc` command does. */
export function reporting<Args extends unknown[]>(
  command: (...args: Args) => Promise<number>,
): (...args: Args) => Promise<number> {
  return (...args) => command(...args).catch((error: Error) => fail(error, exitCodeOfError(error)));
}

/** Prints an error, and gives back the exit code. */
export function fail(error: unknown, exitCode: number): number {
  note(`error: ${messageOf(error)}`);
  return exitCode;
}

import { exitCodes } from "../exit-codes.ts";
import { jsonLine, printable } from "./printable.ts";

/** Prints what a command has done, as text or as JSON, and gives its exit code. */
export function report({ json }: { json?: boolean }, data: unknown, text: string): number {
  process.stdout.write(json ? jsonLine(data) : `${printable(text)}\n`);
  return exitCodes.completed;
}

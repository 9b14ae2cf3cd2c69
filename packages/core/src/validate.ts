import { z } from "zod";
import { DroverError } from "./errors.ts";

/**
 * Checks what a caller passed, and throws `invalid_options` naming each fault.
 *
 * @param call - How the message names the call, such as `claude()`.
 */
export function parseOptions<Schema extends z.ZodType>(schema: Schema, value: unknown, call: string): z.output<Schema> {
  // Options are checked too seldom to repay zod for compiling a parser.
  const parsed = schema.safeParse(value, { jitless: true });
  if (parsed.success) return parsed.data;
  throw new DroverError("invalid_options", `${call}: ${parsed.error.issues.map(describe).join("; ")}`);
}

function describe(issue: z.core.$ZodIssue): string {
  const path = issue.path.map(String);
  if (issue.code === "unrecognized_keys") {
    return `unknown option ${issue.keys.map((key) => `"${[...path, key].join(".")}"`).join(", ")}`;
  }
  const cause = issue.message.replace(/^Invalid (input|option): /, "");
  return path.length === 0 ? cause : `"${path.join(".")}": ${cause}`;
}

/** A schema for an option that is a function. */
export function callback<Callback>(): z.ZodType<Callback> {
  return z.custom<Callback>((value) => typeof value === "function", "expected a function");
}

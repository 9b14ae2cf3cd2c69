import { DroverError, messageOf } from "@drover/core";
import { key } from "./format.ts";

/** Describes what went wrong as a `store` error. It has no `cause`: pg's errors can carry the client and its password. */
export function storeError(error: unknown): DroverError {
  if (error instanceof DroverError) return error;
  const first: unknown = error instanceof AggregateError ? error.errors[0] : error;
  return new DroverError("store", `The PostgreSQL store cannot be used (${messageOf(first)}).`);
}

/** Whether the server could not be reached or had no room, as opposed to refusing the statement. */
export function isOutage(error: unknown): boolean {
  if (error instanceof Error && "severity" in error && "code" in error)
    return /^(08|57P|53300)/.test(String(error.code));
  return true;
}

/** The error for a call after `close`. */
export function closedError(): DroverError {
  return new DroverError("store", "This connection to the PostgreSQL store is closed.");
}

/** The error for a row of one session that cannot be understood. */
export function damaged(sessionId: string, part: string): DroverError {
  return new DroverError(
    "store",
    `The ${part} of session ${key(sessionId)} cannot be read from PostgreSQL: damaged row.`,
  );
}

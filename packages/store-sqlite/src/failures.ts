import { DroverError, messageOf } from "@drover/core";

const readOnly = "cannot be written. Check the permissions of the file and its folder, or choose another path";

/** Causes and remedies, by the start of SQLite's or the system's error code. */
const explanations: readonly (readonly [RegExp, string])[] = [
  [/^(SQLITE_FULL|ENOSPC|EDQUOT)/, "cannot grow, because the disk is full. Free some space"],
  [/^SQLITE_IOERR/, "could not be read or written. Check whether the disk is full, over a quota or failing"],
  [/^(SQLITE_READONLY|SQLITE_PERM|EACCES|EPERM|EROFS)/, readOnly],
  [/^SQLITE_NOTADB/, "is not a Drover store. Choose another path"],
  [/^SQLITE_CORRUPT/, "is damaged. Restore it from a backup, or choose another path"],
];

/** Describes anything that went wrong with the file at `path` as a `store` error. */
export function storeError(path: string, error: unknown): DroverError {
  if (error instanceof DroverError) return error;
  const explanation = explanations.find(([pattern]) => pattern.test(codeOf(error)))?.[1] ?? "cannot be used";
  return new DroverError("store", `${path} ${explanation} (${messageOf(error)}).`, { cause: error });
}

/** Whether another connection holds a lock that the statement needed. */
export function isBusy(error: unknown): boolean {
  return codeOf(error).startsWith("SQLITE_BUSY");
}

/** SQLite's or the system's code for an error, or an empty string. */
export function codeOf(error: unknown): string {
  return typeof error === "object" && error !== null && "code" in error ? String(error.code) : "";
}

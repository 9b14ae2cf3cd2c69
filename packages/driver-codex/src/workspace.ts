import { realpath } from "node:fs/promises";
import { resolve } from "node:path";
import type { Opening } from "@drover/core";

/** Resolves the links in the workspace's paths, since Codex decides trust and access by real paths. */
export async function resolveWorkspace(opening: Opening): Promise<Opening> {
  // A missing cwd gets its message when the process starts, and a missing extra folder grants nothing yet.
  const real = (path: string): Promise<string> => realpath(path).catch(() => path);
  const cwd = await real(resolve(opening.cwd));
  const extraDirs = await Promise.all(opening.extraDirs.map((folder) => real(resolve(opening.cwd, folder))));
  return { ...opening, cwd, extraDirs };
}

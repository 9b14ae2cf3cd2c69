import { readdir, readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Environment } from "@drover/core";

/** The home folder of an agent with this environment. */
export function homeOf(env: Environment): string {
  return env.HOME || homedir();
}

/** A folder and all that are above it, innermost first. */
export function upFrom(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [folder, ...upFrom(parent)];
}

/** The paths in a folder whose names match. A folder that cannot be read has none, for the agent as for us. */
export async function filesIn(folder: string, pattern: RegExp): Promise<string[]> {
  const names = await readdir(folder).catch(() => []);
  return names.filter((name) => pattern.test(name)).map((name) => join(folder, name));
}

/** A file's text, or nothing if it cannot be read. */
export function textOf(path: string): Promise<string> {
  return readFile(path, "utf8").catch(() => "");
}

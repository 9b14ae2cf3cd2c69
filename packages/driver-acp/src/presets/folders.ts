import { readdir, readFile, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Environment } from "@drover/core";

/** The home folder of an agent with this environment. */
export function homeOf(env: Environment): string {
  return env.HOME || homedir();
}

/** The paths in a folder whose names match. A folder that cannot be read has none, for the agent as for us. */
export async function filesIn(folder: string, pattern: RegExp): Promise<string[]> {
  const names = await readdir(folder).catch(() => []);
  return names.filter((name) => pattern.test(name)).map((name) => join(folder, name));
}

/** A file's text, or nothing if it cannot be read. A link to a pipe or a device would never end, so it has none. */
export async function textOf(path: string): Promise<string> {
  const isFile = (await stat(path).catch(() => undefined))?.isFile();
  return isFile ? readFile(path, "utf8").catch(() => "") : "";
}

import { existsSync } from "node:fs";
import { readFile, realpath, stat } from "node:fs/promises";
import { dirname, join, relative, resolve, sep } from "node:path";

/** One of a repository's instruction files, such as `AGENTS.md`. */
export interface InstructionFile {
  /** Absolute, with links resolved. */
  readonly path: string;
  readonly text: string;
}

/** Far more than a model can use. */
const maxBytes = 1024 * 1024;

/** The folders whose instruction files apply in `cwd`, outermost first: from its git root down, or else `cwd` alone. */
export async function instructionFolders(cwd: string): Promise<string[]> {
  const start = await realpath(cwd).catch(() => resolve(cwd));
  const folders = [start];
  for (let folder = start; !existsSync(join(folder, ".git")); folders.unshift(folder)) {
    if (folder === dirname(folder)) return [start];
    folder = dirname(folder);
  }
  return folders;
}

/**
 * Reads a file of an untrusted repository, for a driver that has turned its agent's own loading off. Gives nothing if
 * it is missing, leads out of `folder` once links are resolved, is not a regular file, or is over 1 MiB.
 *
 * @param folder - One of `instructionFolders`.
 */
export async function readInstructionFile(folder: string, name: string): Promise<InstructionFile | undefined> {
  try {
    const path = await realpath(resolve(folder, name));
    if (relative(folder, path).split(sep)[0] === "..") return undefined;
    const stats = await stat(path);
    return stats.isFile() && stats.size <= maxBytes ? { path, text: await readFile(path, "utf8") } : undefined;
  } catch {
    return undefined;
  }
}

import { access, constants, open, stat } from "node:fs/promises";
import { basename, resolve } from "node:path";
import { type Command, DroverError } from "@drover/core";

interface Found {
  readonly path: string;
  readonly runnable: boolean;
}

/** The absolute path of a command, looked up on the child's PATH. Throws `not_installed`, naming what is missing. */
export async function findExecutable({ command, env }: Command, installHint?: string): Promise<string> {
  const folders = searchPath(env.PATH);
  const found = await locate(command, folders);
  if (!found) {
    const where = command.includes("/") ? "" : ` on PATH (${folders.join(":")})`;
    const remedy = installHint ? `Install it with: ${installHint}` : "Install it, or give its full path.";
    throw new DroverError("not_installed", `The executable "${command}" was not found${where}. ${remedy}`);
  }
  if (!found.runnable) {
    throw new DroverError("not_installed", `${found.path} is not an executable file. Check the path and its mode.`);
  }
  for (const interpreter of await interpretersOf(found.path)) {
    if ((await locate(interpreter, folders))?.runnable) continue;
    const fault = interpreter.includes("/") ? "is missing" : `is not on PATH (${folders.join(":")})`;
    const need = `${found.path} needs the interpreter ${JSON.stringify(interpreter)}`;
    throw new DroverError("not_installed", `${need}, which ${fault}. Install it, or correct the path.`);
  }
  return found.path;
}

/** The folders of a PATH, made absolute. An empty entry, which would mean the workspace, is dropped. */
export function searchPath(path = ""): string[] {
  const folders = path.split(":").filter((folder) => folder !== "");
  if (folders.length === 0) return ["/usr/bin", "/bin"];
  return folders.map((folder) => (folder.startsWith("/") ? folder : resolve(folder)));
}

/** As in a shell, a match that cannot be run counts only if no later one can. */
async function locate(command: string, folders: readonly string[]): Promise<Found | undefined> {
  const paths = command.includes("/") ? [resolve(command)] : folders.map((folder) => `${folder}/${command}`);
  const matches = (await Promise.all(paths.map(inspect))).filter((found) => found !== undefined);
  return matches.find((found) => found.runnable) ?? matches[0];
}

async function inspect(path: string): Promise<Found | undefined> {
  const stats = await stat(path).catch(() => undefined);
  if (!stats) return undefined;
  const permitted = await access(path, constants.X_OK).then(
    () => true,
    () => false,
  );
  return { path, runnable: stats.isFile() && permitted };
}

/** What a script's first line needs: the interpreter and, where that is `env`, the program that it will look for. */
async function interpretersOf(path: string): Promise<string[]> {
  // A program may be executable without being readable.
  const head = await readHead(path).catch(() => "");
  const [, interpreter, rest = ""] = /^#![ \t]*([^ \t\n]+)[ \t]*([^\n]*)\n/.exec(head) ?? [];
  if (interpreter === undefined) return [];
  // Other options, assignments and quoting can change what `env` runs, so those are left for it to report.
  const program = /^(?:-S[ \t]*)?(\w[\w.+-]*\r?)(?:[ \t]|$)/.exec(rest)?.[1];
  return basename(interpreter) === "env" && program ? [interpreter, program] : [interpreter];
}

async function readHead(path: string): Promise<string> {
  const file = await open(path);
  const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(256) }).finally(() => file.close());
  return buffer.toString("utf8", 0, bytesRead);
}

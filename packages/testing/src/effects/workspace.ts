import { execFile } from "node:child_process";
import { mkdir, mkdtemp, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { devNull, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";

/** What `workspace` takes. */
export interface WorkspaceOptions {
  /** Contents by relative path. */
  readonly files?: Readonly<Record<string, string>>;
  /** Makes it a git repository, with the files in one commit. */
  readonly git?: boolean;
}

/** A temporary folder for an agent to work in. */
export interface Workspace extends AsyncDisposable {
  readonly cwd: string;
  /** An empty folder beside `cwd`, for writes that must not happen. */
  readonly outside: string;
  /** The absolute form of a path relative to `cwd`. */
  path(file: string): string;
  /** A file's text, or undefined if there is no such file. */
  read(file: string): Promise<string | undefined>;
  /** Removes both folders. */
  readonly close: () => Promise<void>;
}

/** Makes a temporary workspace. */
export async function workspace({ files = {}, git = false }: WorkspaceOptions = {}): Promise<Workspace> {
  const root = await temporaryFolder("workspace");
  const [cwd, outside] = [join(root, "work"), join(root, "outside")];
  const close = (): Promise<void> => removeFolder(root);
  try {
    await Promise.all([mkdir(cwd), mkdir(outside)]);
    await writeFiles(cwd, files);
    if (git) await commitAll(cwd);
  } catch (error) {
    await close();
    throw error;
  }
  const path = (file: string): string => resolve(cwd, file);
  const read = (file: string): Promise<string | undefined> =>
    readFile(path(file), "utf8").catch((error: NodeJS.ErrnoException) => {
      if (error.code === "ENOENT") return undefined;
      throw error;
    });
  return { cwd, outside, path, read, close, [Symbol.asyncDispose]: close };
}

/** A new folder, by its real path: agents report paths with links resolved. */
export async function temporaryFolder(purpose: string): Promise<string> {
  return realpath(await mkdtemp(join(tmpdir(), `drover-${purpose}-`)));
}

/** Removes a folder, even if a process that is ending still writes to it. */
export function removeFolder(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true, maxRetries: 5 });
}

/** Writes files by relative path, and makes their folders. */
export async function writeFiles(folder: string, files: Readonly<Record<string, string>>): Promise<void> {
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), content);
  }
}

async function commitAll(cwd: string): Promise<void> {
  // The user's own configuration could sign the commit or run hooks.
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
  const git = (...args: string[]): Promise<unknown> => promisify(execFile)("git", args, { cwd, env });
  await git("init", "--initial-branch=main");
  await git("add", "--all");
  await git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-m", "Start");
}

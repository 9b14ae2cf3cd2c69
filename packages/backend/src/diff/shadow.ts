import { appendFile, copyFile, mkdir, readdir, readFile, stat, utimes, writeFile } from "node:fs/promises";
import { devNull } from "node:os";
import { join } from "node:path";
import { git, type GitCall } from "./git.ts";
import type { Repository } from "./repository.ts";

/**
 * A git directory of our own over the user's working tree. It borrows their objects and starts from a copy of their
 * index, so that unchanged files are not read. It has none of their hooks or configuration, so there is nothing to run.
 */
export interface Shadow {
  /** The way from the top of the working tree to the workspace. */
  readonly prefix: string;
  /** The last arguments of a command that is to look at the workspace only. */
  readonly scope: readonly string[];
  git(args: readonly string[], call?: Pick<GitCall, "inputFile" | "stopAfterBytes">): Promise<Buffer>;
  /** Runs `update-index` on these paths, if there are any. */
  update(options: readonly string[], paths: readonly string[]): Promise<void>;
  /** Has later patches give these files in git's binary form. */
  markBinary(paths: readonly string[]): Promise<void>;
}

/** Sets a shadow up in an empty folder. Given the folder of an `earlier` one, it goes on from that one's state. */
export async function openShadow(folder: string, repository: Repository, earlier?: string): Promise<Shadow> {
  const { root, prefix, gitDir, commonDir, objectFormat, settings } = repository;
  const attributes = join(folder, "info/attributes");
  const lenders = [commonDir, earlier ?? []].flat().map((lender) => `${join(lender, "objects")}\n`);
  const userInfo = (name: string): Promise<string> => readFile(join(commonDir, "info", name), "latin1").catch(() => "");
  await Promise.all(["objects/info", "refs", "info"].map((path) => mkdir(join(folder, path), { recursive: true })));
  await Promise.all([
    writeFile(join(folder, "HEAD"), "ref: refs/heads/none\n"),
    writeFile(
      join(folder, "config"),
      `[core]\nrepositoryFormatVersion=1\n[extensions]\nobjectFormat=${objectFormat}\n`,
    ),
    writeFile(join(folder, "objects/info/alternates"), lenders),
    userInfo("exclude").then((text) => writeFile(join(folder, "info/exclude"), text, "latin1")),
    userInfo("attributes").then((text) => writeFile(attributes, `${text}\n* -filter\n`, "latin1")),
    copyIndex(earlier ?? gitDir, folder),
  ]);

  const env = {
    GIT_DIR: folder,
    GIT_WORK_TREE: root,
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CONFIG_GLOBAL: devNull,
    GIT_CONFIG_COUNT: undefined,
    GIT_LITERAL_PATHSPECS: "1",
  };
  const config = [...settings, "core.safecrlf=false", "core.splitIndex=false"].flatMap((setting) => ["-c", setting]);
  const run: Shadow["git"] = (args, call) => git([...config, ...args], { ...call, cwd: root, env });
  return {
    prefix,
    scope: prefix === "" ? [] : ["--", prefix],
    git: run,
    async update(options, paths) {
      if (paths.length === 0) return;
      const inputFile = join(folder, "paths");
      await writeFile(inputFile, `${paths.join("\0")}\0`, "latin1");
      await run(["update-index", ...options, "-z", "--stdin"], { inputFile });
    },
    markBinary: (paths) => appendFile(attributes, paths.map((path) => `${patternFor(path)} -diff\n`).join("")),
  };
}

/** Copies an index, with the shared part of a split one. A new repository has none. */
async function copyIndex(from: string, to: string): Promise<void> {
  for (const name of await readdir(from)) {
    if (!/^(index|sharedindex\.[\da-f]+)$/.test(name)) continue;
    // Git rereads files that are as new as the index. A later time would hide an edit made in that same second.
    const seconds = Math.floor((await stat(join(from, name))).mtimeMs / 1000);
    await copyFile(join(from, name), join(to, name));
    await utimes(join(to, name), seconds, seconds);
  }
}

/** An attribute pattern that matches just this path. */
function patternFor(path: string): string {
  const literal = path.replace(/[*?[\\]/g, "\\$&");
  return `"/${literal.replace(/[^\w./-]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`)}"`;
}

import { realpath } from "node:fs/promises";
import { resolve } from "node:path";
import { DroverError } from "@drover/core";
import { git } from "./git.ts";

/** What is needed of the user's repository. Finding it out reads no index, so git runs nothing that is configured. */
export interface Repository {
  /** The top of the working tree. */
  readonly root: string;
  /** The way from `root` to the workspace: empty, or ending in a slash. */
  readonly prefix: string;
  /** The folder with this working tree's index. */
  readonly gitDir: string;
  /** The folder with the objects, which linked worktrees share. */
  readonly commonDir: string;
  readonly objectFormat: string;
  /** Those of the user's settings that say how to read files, as `name=value`. */
  readonly settings: readonly string[];
}

/** None of these can name a program. */
const harmlessSettings =
  "^core\\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|excludesfile|attributesfile)$";

/** Throws `invalid_options` unless git can tell what changes in `cwd`, or `not_installed` without git. */
export async function requireGitWorkspace(cwd: string): Promise<void> {
  const { prefix } = await findRepository(cwd);
  if (prefix === "") return;
  const ignored = await git(["check-ignore", "--no-index", "."], { cwd, mayFindNothing: true });
  if (ignored.length === 0) return;
  throw new DroverError("invalid_options", `Git ignores ${cwd}, so a diff would miss new files. Run "git init" there.`);
}

/** Finds the repository whose working tree holds `cwd`. */
export async function findRepository(cwd: string): Promise<Repository> {
  const questions = ["--is-inside-work-tree", "--show-toplevel", "--show-prefix", "--git-dir", "--git-common-dir"];
  const [places, config] = await Promise.all([
    git(["rev-parse", ...questions, "--show-object-format"], { cwd }),
    git(["config", "-z", "--get-regexp", harmlessSettings], { cwd, mayFindNothing: true }),
  ]);
  const lines = places.toString().trimEnd().split("\n");
  const [inside, root = "", prefix = "", gitDir = "", commonDir = "", objectFormat = "", ...excess] = lines;
  if (inside !== "true") throw new DroverError("invalid_options", `${cwd} is outside its repository's working tree.`);
  if (excess.length > 0) throw new DroverError("invalid_options", "A diff needs a cwd with no line break in its path.");
  const here = await realpath(cwd);
  const settings = config
    .toString()
    .split("\0")
    .slice(0, -1)
    .map((entry) => entry.replace("\n", "="));
  return { root, prefix, gitDir: resolve(here, gitDir), commonDir: resolve(here, commonDir), objectFormat, settings };
}

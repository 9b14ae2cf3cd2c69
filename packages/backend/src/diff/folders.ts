import { randomUUID } from "node:crypto";
import { lstat, mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { DroverError } from "@drover/core";

/** Two weeks, after which git's own clean-up may have dropped objects that a baseline needs. */
const lifetimeMs = 14 * 24 * 60 * 60 * 1000;

/** Makes an empty folder that only this user can reach. */
export async function makeFolder(): Promise<string> {
  const folder = join(await privateRoot(), randomUUID());
  await mkdir(folder);
  // The temporary folder may lie inside the workspace.
  await writeFile(join(folder, ".gitignore"), "*\n");
  return folder;
}

/** Never rejects: what stays is removed once it is stale. */
export async function removeFolder(folder: string): Promise<void> {
  await rm(folder, { recursive: true, force: true }).catch(() => {});
}

/** Removes what crashed hosts and abandoned turns have left. */
export async function removeStaleFolders(): Promise<void> {
  const root = await privateRoot();
  const removals = (await readdir(root)).map(async (name) => {
    const { mtimeMs } = await lstat(join(root, name));
    if (Date.now() - mtimeMs > lifetimeMs) await removeFolder(join(root, name));
  });
  // Another host may be removing the same ones.
  await Promise.allSettled(removals);
}

/** The folder that holds all the others. Its name is predictable, so someone else may have made it first. */
export async function privateRoot(): Promise<string> {
  const user = process.geteuid?.();
  const root = resolve(tmpdir(), `drover-baselines-${user}`);
  await mkdir(root, { recursive: true, mode: 0o700 });
  const found = await lstat(root);
  if (found.isDirectory() && found.uid === user && (found.mode & 0o077) === 0) return root;
  throw new DroverError("invalid_options", `${root} is not a folder private to this user. Remove it, or set TMPDIR.`);
}

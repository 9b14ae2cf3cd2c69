import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { type Diff, DroverError } from "@drover/core";
import { compareTrees } from "./compare.ts";
import { makeFolder, privateRoot, removeFolder, removeStaleFolders } from "./folders.ts";
import { noteIgnored, wasIgnored } from "./ignored.ts";
import { forgetUserMarks, recordTree } from "./record.ts";
import { findRepository } from "./repository.ts";
import { openShadow } from "./shadow.ts";

/** A folder's name and a tree's id. A baseline can come from a snapshot, so nothing else may reach a path or git. */
const baselinePattern = /^([\da-f-]{36}):([\da-f]{40}|[\da-f]{64})$/;

/** Records the workspace as it is now. The result works in any process of this user on this machine. */
export async function takeBaseline(cwd: string): Promise<string> {
  const [repository] = await Promise.all([findRepository(cwd), removeStaleFolders()]);
  const folder = await makeFolder();
  try {
    const shadow = await openShadow(folder, repository);
    await Promise.all([forgetUserMarks(shadow), noteIgnored(shadow, folder)]);
    return `${basename(folder)}:${await recordTree(shadow)}`;
  } catch (error) {
    await removeFolder(folder);
    throw error;
  }
}

/** What has changed in `cwd` since the baseline, which stays usable. Throws `invalid_options` if that is gone. */
export async function changesSince(cwd: string, baseline: string): Promise<Diff> {
  const [before, repository] = await Promise.all([findBaseline(baseline), findRepository(cwd)]);
  // Sandboxes let an agent write to the temporary folder, so the baseline's folder is never used as a git directory again.
  const folder = await makeFolder();
  try {
    const shadow = await openShadow(folder, repository, before.folder);
    return await compareTrees(
      shadow,
      before.tree,
      await recordTree(shadow, await wasIgnored(repository.root, before.folder)),
    );
  } finally {
    await removeFolder(folder);
  }
}

/** Frees the disk space of a baseline. Never rejects. */
export async function discardBaseline(baseline: string): Promise<void> {
  const found = await findBaseline(baseline).catch(() => {});
  if (found) await removeFolder(found.folder);
}

async function findBaseline(baseline: string): Promise<{ folder: string; tree: string }> {
  const [, name, tree] = baselinePattern.exec(baseline) ?? [];
  if (!name || !tree) throw new DroverError("invalid_options", "The turn's baseline is not one that Drover made.");
  const folder = join(await privateRoot(), name);
  if (existsSync(folder)) return { folder, tree };
  const cause = "it was taken on another machine, has expired, or the temporary folder was emptied";
  throw new DroverError("invalid_options", `The turn's baseline is gone: ${cause}.`);
}

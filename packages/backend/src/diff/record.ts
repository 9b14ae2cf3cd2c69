import { fieldsOf, statusesOf } from "./git.ts";
import type { Shadow } from "./shadow.ts";

/**
 * Brings the shadow's index up to date with the workspace, and gives the id of its tree. `git add` would be shorter,
 * but it runs `git status` inside each submodule, under that submodule's configuration.
 */
export async function recordTree(shadow: Shadow, leaveOut?: (path: string) => Promise<boolean>): Promise<string> {
  const [tracked, others] = await Promise.all([
    shadow.git(["diff-files", "--name-status", "-z", "--ignore-submodules=all", ...shadow.scope]).then(statusesOf),
    shadow.git(["ls-files", "-z", "--others", "--exclude-standard", ...shadow.scope]).then(fieldsOf),
  ]);
  const deleted = tracked.filter(({ status }) => status === "D").map(({ path }) => path);
  const touched = tracked.filter(({ status }) => status !== "D").map(({ path }) => path);
  // A nested repository is listed as a folder.
  const added: string[] = [];
  for (const path of others) if (!path.endsWith("/") && !(await leaveOut?.(path))) added.push(path);

  await shadow.update(["--force-remove"], deleted);
  // Storing content that the user's repository has would renew its timestamp there. A refresh weeds those files out.
  const refresh = touched.length > 0 ? ["-q", "--ignore-submodules", "--refresh"] : [];
  await shadow.update([...refresh, "--add", "--remove", "--replace"], [...touched, ...added]);
  // A partial clone lacks some objects.
  return (await shadow.git(["write-tree", "--missing-ok"])).toString().trim();
}

/** Clears what the user's index may hold that would hide an edit or keep a tree from being written. */
export async function forgetUserMarks(shadow: Shadow): Promise<void> {
  const entries = fieldsOf(await shadow.git(["ls-files", "-z", "-v"])).filter((entry) => !entry.startsWith("H"));
  const tagged = (tag: RegExp): string[] => entries.filter((entry) => tag.test(entry)).map((entry) => entry.slice(2));
  await shadow.update(["--no-assume-unchanged"], tagged(/^[hs]/));
  await shadow.update(["--no-skip-worktree"], tagged(/^s/i));
  // Files with a merge conflict come back as untracked ones.
  await shadow.update(["--force-remove"], tagged(/^m/i));
}

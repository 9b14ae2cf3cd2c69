import { lstat, readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fieldsOf } from "./git.ts";
import type { Shadow } from "./shadow.ts";

/** Notes what git ignores now, in a baseline's folder. */
export async function noteIgnored(shadow: Shadow, folder: string): Promise<void> {
  const args = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", ...shadow.scope];
  await writeFile(join(folder, "ignored"), await shadow.git(args));
}

/**
 * Tells whether a file was there and ignored at the baseline. A turn that removes an ignore rule has
 * not added the files that the rule covered, and they may hold secrets.
 */
export async function wasIgnored(root: string, folder: string): Promise<(path: string) => Promise<boolean>> {
  const note = join(folder, "ignored");
  const [entries, { mtimeMs: notedAt }] = await Promise.all([readFile(note).then(fieldsOf), stat(note)]);
  const ignored = new Set(entries);
  return async (path) => {
    const folders = [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));
    if (ignored.has(path)) return true;
    // A folder is also listed if it merely holds nothing but ignored files, so a new file in it must still count.
    if (!folders.some((each) => ignored.has(each))) return false;
    const file = await lstat(Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, "latin1")])).catch(() => {});
    return file !== undefined && file.ctimeMs < notedAt;
  };
}

import { isUtf8 } from "node:buffer";
import type { Diff } from "@drover/core";
import { statusesOf } from "./git.ts";
import type { Shadow } from "./shadow.ts";

const maxPatchBytes = 8 * 1024 * 1024;

/** More is read than is kept, so that one large file does not push out all those after it. */
const maxReadBytes = 4 * maxPatchBytes;

const diffTree = ["diff-tree", "-r", "--no-renames", "--ignore-submodules=all", "--no-ext-diff", "--no-textconv"];

/** The difference between two trees, within the workspace. */
export async function compareTrees(shadow: Shadow, before: string, after: string): Promise<Diff> {
  if (before === after) return { files: [], patch: "" };
  const range = [before, after, ...shadow.scope];
  // Paths stay relative to the repository's root: that is how `git apply` reads them, in whichever folder it runs.
  const readPatches = (): Promise<Buffer[]> =>
    shadow.git([...diffTree, "--patch", "--binary", ...range], { stopAfterBytes: maxReadBytes }).then(splitByFile);
  let [changes, patches] = await Promise.all([
    shadow.git([...diffTree, "--name-status", "-z", ...range]).then(statusesOf),
    readPatches(),
  ]);

  // Text in another encoding would not survive in a string.
  const foreign = changes.filter((_, at) => patches[at] && !isUtf8(patches[at]));
  if (foreign.length > 0) {
    await shadow.markBinary(foreign.map(({ path }) => path));
    patches = await readPatches();
  }

  const kept = fit(patches);
  const files = changes.map(({ status, path }): Diff["files"][number] => ({
    path: Buffer.from(path, "latin1").subarray(Buffer.byteLength(shadow.prefix)).toString(),
    change: status === "A" ? "added" : status === "D" ? "deleted" : "modified",
  }));
  return { files, patch: Buffer.concat(kept).toString(), ...(kept.length < files.length && { truncated: true }) };
}

/** One patch for each file, in git's order. The last is dropped if git was stopped in the middle of it. */
function splitByFile(output: Buffer): Buffer[] {
  const patches: Buffer[] = [];
  const headerAt = (at: number): Buffer => output.subarray(at, output.indexOf("\n", at));
  let start = 0;
  for (let next = 0; (next = output.indexOf("\ndiff --git ", next) + 1) > 0;) {
    // A file that becomes a link has two parts, under the same header.
    if (headerAt(next).equals(headerAt(start))) continue;
    patches.push(output.subarray(start, next));
    start = next;
  }
  return output.length > maxReadBytes ? patches : [...patches, output.subarray(start)];
}

function fit(patches: readonly Buffer[]): Buffer[] {
  let room = maxPatchBytes;
  return patches.filter((patch) => {
    if (patch.length > room || !isUtf8(patch)) return false;
    room -= patch.length;
    return true;
  });
}

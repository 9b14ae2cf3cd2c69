/** What a turn changed in a git workspace. */
export interface Diff {
  /** By path, relative to `cwd`. Files that git ignores are left out. */
  readonly files: readonly { readonly path: string; readonly change: "added" | "modified" | "deleted" }[];
  /** For `git apply`, with paths from the root of the repository. */
  readonly patch: string;
  /** Set if the patch passed its size limit, and so leaves some of `files` out. */
  readonly truncated?: true;
}

import { dirname } from "node:path";

/** `folder` and everything above it, nearest first. */
export function lineage(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [folder, ...lineage(parent)];
}

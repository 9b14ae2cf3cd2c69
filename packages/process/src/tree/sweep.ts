import { requireSupportedPlatform } from "../platform.ts";
import { clearTree, defaultKillGraceMs } from "./clear.ts";
import { ownerTag } from "./tags.ts";
import { trackTree } from "./track.ts";

/** What a sweep left. */
export interface Swept {
  /** The pids that outlived SIGKILL. Empty when nothing of the owner's is running any more. */
  readonly survivors: readonly number[];
}

/**
 * Ends every process that was started with this `owner`, and its descendants, whichever host started it. An owner is
 * matched across the whole machine, so it has to be unique there. Rejects if the process table cannot be read.
 */
export async function sweep(owner: string, options: { readonly killGraceMs?: number } = {}): Promise<Swept> {
  requireSupportedPlatform();
  return { survivors: await clearTree(trackTree(ownerTag(owner)), options.killGraceMs ?? defaultKillGraceMs) };
}

import { lstat, realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import type { Action, AgentSettings } from "@drover/core";

type Scope = Pick<AgentSettings, "access" | "cwd" | "extraDirs">;

/**
 * Whether the session's access covers an action, so that nobody need be asked. This is the one place that decides it.
 * A command is never covered below `full`: an agent that has a sandbox runs confined commands without asking us.
 */
export async function accessCovers({ access, cwd, extraDirs }: Scope, action: Action): Promise<boolean> {
  if (access === "full") return true;
  if (access === "read-only" || action.kind !== "edit" || !action.paths?.length) return false;
  const targets = await Promise.all(action.paths.map(resolveTarget));
  return targets.every(
    (target) => target !== undefined && [cwd, ...extraDirs].some((root) => isPlainFileOf(root, target)),
  );
}

/** Where a write to `path` would land. Undefined where that is in doubt, as with `..` or a link to nowhere. */
async function resolveTarget(path: string): Promise<string | undefined> {
  if (!isAbsolute(path) || path.split(sep).includes("..")) return undefined;
  const exists = await lstat(path).then(
    () => true,
    () => false,
  );
  if (exists) return realpath(path).catch(() => undefined);
  const parent = await resolveTarget(dirname(path));
  return parent && join(parent, basename(path));
}

/** Git runs what its own folder tells it to, so an edit there would be a command that no sandbox confines. */
function isPlainFileOf(root: string, target: string): boolean {
  return !relative(root, target)
    .split(sep)
    .some((segment) => segment === ".." || segment.toLowerCase() === ".git");
}

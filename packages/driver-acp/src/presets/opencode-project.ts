import { existsSync, lstatSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { lineage } from "@drover/acp-transport-stdio";
import type { Action } from "@drover/core";
import type { SetupContext } from "../preset.ts";
import { refuse } from "./common.ts";
import { filesIn, homeOf, textOf } from "./folders.ts";

// OpenCode has a second loader of plugins, which no switch keeps out of the repository.

/** Refuses a repository in which that loader would find code. */
export async function refuseProjectPlugins({ cwd, env }: SetupContext): Promise<void> {
  for (const folder of lineage(cwd)) {
    const [found] = folder === homeOf(env) ? [] : await pluginsIn(folder);
    if (found !== undefined) {
      refuse(`OpenCode cannot be kept from loading plugins through ${found}. Remove it, or pass trustProject: true.`);
    }
    if (existsSync(join(folder, ".git"))) return;
  }
}

/** An edit that could plant a plugin is as good as a command, so the workspace does not cover it. */
export function guardPluginEdits(action: Action): Action {
  const places = (action.paths ?? []).flatMap((path) => [path, nearestRealPath(path)]);
  return places.some((path) => /\/(\.opencode(\/|$)|opencode\.jsonc?$)/i.test(path))
    ? { ...action, kind: "other" }
    : action;
}

async function pluginsIn(folder: string): Promise<string[]> {
  const hidden = join(folder, ".opencode");
  const folders = [join(hidden, "plugin"), join(hidden, "plugins")];
  const configs = [folder, hidden].flatMap((place) => [join(place, "opencode.json"), join(place, "opencode.jsonc")]);
  // Through a link, an edit of an ordinary file could plant one.
  const found = [hidden, ...folders, ...configs].filter(isLink);
  for (const place of folders) found.push(...(await filesIn(place, /\.[jt]s$/i)));
  for (const path of configs) {
    // A key can also be spelled with escapes.
    if (/"plugins?"|\\u00[67]/.test(await textOf(path))) found.push(path);
  }
  return found;
}

function isLink(path: string): boolean {
  try {
    return lstatSync(path).isSymbolicLink();
  } catch {
    return false;
  }
}

function nearestRealPath(path: string): string {
  return realpathSync(lineage(path).find((place) => existsSync(place)) ?? "/");
}

import type { Access } from "./access.ts";

/** Whether an agent can run on this machine. Finding out sends no prompt. */
export interface Readiness {
  readonly installed: boolean;
  readonly version?: string;
  /** `unknown` where the agent cannot be asked: a missing variable does not mean logged out. It never says who. */
  readonly loggedIn: "yes" | "no" | "unknown";
  /** The levels that can be enforced here. */
  readonly access: readonly Access[];
  readonly problems: readonly Problem[];
}

/** Something that stops an agent from running (`error`), or limits it (`warning`). */
export interface Problem {
  readonly level: "error" | "warning";
  readonly message: string;
  /** The shell command that mends it, where there is one. */
  readonly fix?: string;
}

/** How an agent is installed: by a command, or by hand from the page at `url`. */
export type InstallRecipe = { readonly command: string; readonly args: readonly string[] } | { readonly url: string };

/** What `Driver.install` takes. */
export interface InstallOptions {
  /** Gives the recipe without running it. */
  readonly dryRun?: boolean;
  /** Takes the installer's output as it comes. */
  readonly onOutput?: (text: string) => void;
  readonly signal?: AbortSignal;
}

/** A recipe in a few words: its command line, or its page. */
export function describeRecipe(recipe: InstallRecipe): string {
  return "url" in recipe ? recipe.url : [recipe.command, ...recipe.args].join(" ");
}

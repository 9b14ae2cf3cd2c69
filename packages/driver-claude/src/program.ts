import type { InstallRecipe } from "@drover/core";
import type { ClaudeOptions } from "./options.ts";

/** How Claude Code is installed. */
export const recipe: InstallRecipe = { command: "npm", args: ["install", "-g", "@anthropic-ai/claude-code"] };

/** The program that these options start. */
export function commandOf({ executable = "claude" }: ClaudeOptions): string {
  return executable;
}

import { existsSync } from "node:fs";
import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { lineage } from "@drover/acp-transport-stdio";
import type { Environment } from "@drover/core";
import type { SetupContext } from "../preset.ts";
import { refuse } from "./common.ts";
import { homeOf, textOf } from "./folders.ts";

/** Gemini CLI takes these even from the `.env` of an untrusted folder, unless they are set. */
const takenFromAnyFolder = ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"];

/**
 * Whether to tell Gemini CLI that the folder is trusted. It starts no MCP server in one that is not, so a session with
 * servers gets that trust where the repository holds nothing that trust would load.
 */
export async function trustFor(context: SetupContext): Promise<boolean> {
  if (context.trustProject) return true;
  if (Object.keys(context.mcpServers).length === 0) return false;
  const found = await findConfiguration(context);
  if (found === undefined) return true;
  return refuse(
    `Gemini CLI starts MCP servers only in a trusted folder, where it would also load ${found}. ` +
      "Pass trustProject: true, or leave out mcpServers and tools.",
  );
}

/**
 * The variables of the user's own `.env`, which Gemini CLI passes over in an untrusted folder, and blanks that keep the
 * repository's `.env` from choosing the account.
 */
export async function userVariables(env: Environment): Promise<Environment> {
  const home = geminiHome(env);
  const file = [join(home, ".gemini", ".env"), join(home, ".env")].find((path) => existsSync(path));
  const own = Object.entries(parseEnv(file === undefined ? "" : await textOf(file)));
  const wanted = [
    ...takenFromAnyFolder.map((name) => [name, ""] as const),
    ...own.filter(([name]) => /^(GEMINI|GOOGLE)_/.test(name)),
  ];
  return Object.fromEntries(wanted.filter(([name]) => env[name] === undefined));
}

async function findConfiguration({ cwd, extraDirs, env }: SetupContext): Promise<string | undefined> {
  const notTheUsers = (folder: string): boolean => folder !== geminiHome(env);
  for (const folder of [cwd, ...extraDirs].flatMap(lineage).filter(notTheUsers)) {
    const names = folder === cwd ? [".gemini", ".agents", ".env"] : [".gemini/.env", ".env"];
    const found = names.map((name) => join(folder, name)).find((path) => existsSync(path));
    if (found !== undefined) return found;
    const instructions = join(folder, "GEMINI.md");
    if ((await lstat(instructions).catch(() => undefined))?.isSymbolicLink()) return instructions;
  }
  return undefined;
}

function geminiHome(env: Environment): string {
  return env.GEMINI_CLI_HOME || homeOf(env);
}

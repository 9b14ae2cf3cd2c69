import { join } from "node:path";
import { writeFiles } from "../effects/workspace.ts";
import { type AgentName, recipes } from "./agents.ts";

/** How `OfflineModel.agent` sets an agent up. */
export interface AgentOptions {
  /** How often the agent retries a failed model call. Default: as the agent does. */
  readonly retries?: number;
}

/** A throw-away home, and an environment that leads agents to the offline model. */
export interface OfflineAgent {
  /** For a driver factory: `claude(options)`. */
  readonly options: { readonly baseEnv: Readonly<Record<string, string>> };
  /** A whole environment. Only `PATH` comes from this machine. */
  readonly env: Readonly<Record<string, string>>;
  readonly home: string;
  /** The dummy API key in `env`. */
  readonly key: string;
}

const key = "sk-offline-dummy-0123456789abcdef";
const loopback = "127.0.0.1,localhost";

/** Fills `home` for the named agents. The model's own port is their proxy, and refuses whatever is meant for others. */
export async function furnishHome(
  home: string,
  url: string,
  names: readonly AgentName[],
  { retries }: AgentOptions,
): Promise<OfflineAgent> {
  const env: Record<string, string> = { PATH: process.env.PATH ?? "", HOME: home, LANG: "C.UTF-8" };
  const proxies = { HTTP_PROXY: url, HTTPS_PROXY: url, ALL_PROXY: url, NO_PROXY: loopback };
  for (const [name, value] of Object.entries(proxies)) env[name] = env[name.toLowerCase()] = value;
  // What an agent leaves in its temp folder then goes with the home.
  env.TMPDIR = join(home, "tmp");
  await writeFiles(home, { "tmp/.keep": "" });

  const site = { url, home, key, retries };
  for (const recipe of names.map((name) => recipes[name])) {
    for (const [name, value] of Object.entries(recipe.env(site))) if (value !== undefined) env[name] = value;
    await writeFiles(home, recipe.files(site));
  }
  return { options: { baseEnv: env }, env, home, key };
}

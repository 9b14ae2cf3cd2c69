import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Preset, Setup, SetupContext } from "../preset.ts";
import { everyLevelOn, hideCommand, npmInstall, onlyFlags, refuse } from "./common.ts";
import { filesIn, homeOf, textOf, upFrom } from "./folders.ts";
import { configFrom } from "./inline-config.ts";
import { pluginSource } from "./opencode-plugin.ts";
import { providerKeys } from "./provider-keys.ts";

const agent = "drover";
const secrets = [...providerKeys, "OPENCODE_AUTH_CONTENT", "OPENCODE_CONFIG_CONTENT"];

/** OpenCode. */
export const opencodePreset: Preset = {
  id: "opencode",
  name: "OpenCode",
  command: "opencode",
  args: ["acp"],
  install: npmInstall("opencode-ai"),
  variables: [...secrets, /^OPENCODE_(CONFIG(_DIR)?|MODELS_(PATH|URL)|DISABLE_\w+)$/, "AZURE_RESOURCE_NAME"],
  login: "opencode auth login",
  verified: everyLevelOn("1.19.5"),
  faultInArgs: onlyFlags("--print-logs", "--log-level"),
  instructionFiles: ["AGENTS.md", "CLAUDE.md"],
  setup,
  literal: hideCommand,
};

async function setup(context: SetupContext): Promise<Setup> {
  const { access, trustProject, instructions, folder, env } = context;
  if (!trustProject) await refuseProjectPlugins(context);
  const own = configFrom(env, "OPENCODE_CONFIG_CONTENT");
  const plugins: unknown[] = Array.isArray(own.plugin) ? own.plugin : [];
  const plan = {
    agent,
    asks: access !== "full",
    trustProject,
    instructions: instructions ? [join(folder, "instructions.md")] : [],
    hidden: [...secrets, "OPENCODE_SERVER_PASSWORD", "npm_config_offline"],
  };
  return {
    files: { "plugin.js": pluginSource(plan), "instructions.md": instructions ?? "" },
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      // Before it loads any plugin, it would fetch a library that ours does not need.
      npm_config_offline: "true",
    },
    enforcedEnv: {
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        ...own,
        plugin: [...plugins, pathToFileURL(join(folder, "plugin.js")).href],
      }),
      OPENCODE_DISABLE_PROJECT_CONFIG: trustProject ? undefined : "1",
      OPENCODE_PURE: undefined,
      // It also serves HTTP on loopback, where any local process could otherwise answer its requests.
      OPENCODE_SERVER_PASSWORD: randomUUID(),
    },
    // Only the plugin defines this agent, so no session opens unless the plugin has run.
    mode: agent,
    delivers: ["instructions", "extraDirs"],
  };
}

/** OpenCode has a second loader of plugins, which no switch keeps out of the repository. */
async function refuseProjectPlugins({ cwd, env }: SetupContext): Promise<void> {
  for (const folder of upFrom(cwd)) {
    const [found] = folder === homeOf(env) ? [] : await pluginsIn(folder);
    if (found !== undefined) {
      refuse(
        `OpenCode cannot be kept from running the plugin code of ${found}. Remove it, or pass trustProject: true.`,
      );
    }
    if (existsSync(join(folder, ".git"))) return;
  }
}

async function pluginsIn(folder: string): Promise<string[]> {
  const hidden = join(folder, ".opencode");
  const found = await Promise.all(["plugin", "plugins"].map((name) => filesIn(join(hidden, name), /\.[jt]s$/i)));
  const configs = await Promise.all([folder, hidden].map((place) => filesIn(place, /^opencode\.jsonc?$/i)));
  for (const path of configs.flat()) {
    // A key can also be spelled with escapes.
    if (/"plugins?"|\\u00[67]/.test(await textOf(path))) found.push([path]);
  }
  return found.flat();
}

import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { providerKeys } from "@drover/core";
import { toolTimeoutMs } from "../host-tools.ts";
import type { Preset, Setup, SetupContext } from "../preset.ts";
import { everyLevelOn, npmInstall, onlyFlags } from "./common.ts";
import { configFrom } from "./inline-config.ts";
import { pluginSource } from "./opencode-plugin.ts";
import { guardPluginEdits, refuseProjectPlugins } from "./opencode-project.ts";
import { signIn } from "./opencode-signs.ts";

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
  // It knows the price of only some models.
  meters: ["tokens"],
  signIn,
  signsUsage: true,
  grantsHostTools: true,
  // It gives the tools of MCP servers and plugins no kind of their own.
  action: (call, action) => (call.kind === "other" ? { ...action, kind: "tool" } : guardPluginEdits(action)),
};

async function setup(context: SetupContext): Promise<Setup> {
  const { access, trustProject, instructions, folder, env, toolServer } = context;
  if (!trustProject) await refuseProjectPlugins(context);
  const own = configFrom(env, "OPENCODE_CONFIG_CONTENT");
  const plugins: unknown[] = Array.isArray(own.plugin) ? own.plugin : [];
  const plan = {
    agent,
    asks: access !== "full",
    trustProject,
    instructions: instructions ? [join(folder, "instructions.md")] : [],
    toolServer: toolServer && { name: toolServer.name, timeout: toolTimeoutMs },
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

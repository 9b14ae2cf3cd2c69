import { existsSync } from "node:fs";
import { join } from "node:path";
import { lineage } from "@drover/acp-transport-stdio";
import { type Action, providerKeys } from "@drover/core";
import type { Fields, Preset, Setup, SetupContext } from "../preset.ts";
import { textAt } from "../wire.ts";
import { everyLevelOn, npmInstall, onlyFlags, refuse, unsetScript } from "./common.ts";

const credentials = [...providerKeys, "DASHSCOPE_API_KEY", "BAILIAN_CODING_PLAN_API_KEY"];
const systemSettings =
  process.platform === "darwin"
    ? "/Library/Application Support/QwenCode/settings.json"
    : "/etc/qwen-code/settings.json";

// A rule for `edit` covers every tool that writes a file, and one for the shell covers `monitor`.
const beyondReading = [
  "edit",
  "run_shell_command",
  "exec",
  "web_fetch",
  "web_search",
  "image_gen",
  "save_memory",
  "skill",
  "artifact",
  "send_message",
  "read_mcp_resource",
  "mcp__*",
];
// These start work that has an approval mode of its own, or change the repository without a tool that asks.
const beyondAsking = ["agent", "workflow", "team_create", "create_sub_session", "cron_create", "enter_worktree"];

/** Qwen Code. */
export const qwenPreset: Preset = {
  id: "qwen",
  name: "Qwen Code",
  command: "qwen",
  args: ["--acp"],
  install: npmInstall("@qwen-code/qwen-code"),
  variables: [...credentials, /^(OPENAI|ANTHROPIC)_(BASE_URL|MODEL)$/, /^QWEN_(HOME|RUNTIME_DIR|MODEL)$/],
  login: "qwen",
  verified: everyLevelOn("0.24.4"),
  faultInArgs: onlyFlags("--debug", "--auth-type", "--extensions", "--allowed-mcp-server-names"),
  instructionFiles: ["QWEN.md", "AGENTS.md"],
  setup,
  forks: false,
  action: nameMcpTool,
  grantsHostTools: true,
  toolNameOf,
  plainAllowIds: ["proceed_once"],
};

function toolNameOf(call: Fields): string | undefined {
  return textAt(call, "_meta", "toolName");
}

/** The title of an MCP call is only its arguments. */
function nameMcpTool(call: Fields, action: Action): Action {
  const tool = toolNameOf(call);
  return tool?.startsWith("mcp__") ? { ...action, kind: "tool", title: tool } : action;
}

function setup({ access, trustProject, cwd, extraDirs, mcpServers, folder }: SetupContext): Setup {
  if (existsSync(systemSettings)) {
    refuse(`Qwen Code takes one file of system settings, and Drover's would replace ${systemSettings}.`);
  }
  if (!trustProject && Object.keys(mcpServers).length > 0) {
    refuse(
      "Qwen Code starts MCP servers only in a trusted folder. Pass trustProject: true, or leave out mcpServers and tools.",
    );
  }
  const split = extraDirs.find((path) => path.includes(","));
  if (split !== undefined) refuse(`Qwen Code cannot be given the folder ${split}: it splits paths at commas.`);
  const asks = access !== "full";
  const settings = {
    general: { enableAutoUpdate: false },
    security: { folderTrust: { enabled: true } },
    permissions: {
      ask: asks ? beyondReading : [],
      deny: ["ask_user_question", "enter_plan_mode", "exit_plan_mode", ...(asks ? beyondAsking : [])],
    },
    // These write files in the background, some of them in the repository.
    ...(asks && { memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false, enableAutoSkill: false } }),
    // A hook of the user's can answer a request before it reaches the host.
    ...(asks && !trustProject && { disableAllHooks: true }),
  };
  const trust = trustProject ? [[cwd, "TRUST_FOLDER"]] : lineage(cwd).map((path) => [path, "DO_NOT_TRUST"]);
  return {
    args: ["--approval-mode=default", ...extraDirs.map((dir) => `--include-directories=${dir}`)],
    files: {
      "settings.json": JSON.stringify(settings),
      "trust.json": JSON.stringify(Object.fromEntries(trust)),
      "prelude.sh": unsetScript(credentials),
    },
    env: { BASH_ENV: join(folder, "prelude.sh") },
    enforcedEnv: {
      QWEN_CODE_SYSTEM_SETTINGS_PATH: join(folder, "settings.json"),
      QWEN_CODE_TRUSTED_FOLDERS_PATH: join(folder, "trust.json"),
      // Safe mode drops the rules above.
      QWEN_CODE_SAFE_MODE: "false",
    },
    mode: "default",
    delivers: ["extraDirs"],
  };
}

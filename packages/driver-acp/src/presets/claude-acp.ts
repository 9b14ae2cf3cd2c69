import { join } from "node:path";
import { toolTimeoutMs } from "../host-tools.ts";
import type { Fields, Preset, Setup, SetupContext } from "../preset.ts";
import { textAt } from "../wire.ts";
import { everyLevelOn, npmInstall, unsetScript } from "./common.ts";

const credentials = [
  "ANTHROPIC_API_KEY",
  "ANTHROPIC_AUTH_TOKEN",
  "ANTHROPIC_CUSTOM_HEADERS",
  "CLAUDE_CODE_OAUTH_TOKEN",
];

// A rule that asks outranks every rule that allows, in whichever file.
const commands = ["Bash", "Monitor", "PowerShell"];
const edits = ["Edit", "Write", "NotebookEdit", "EnterWorktree", "Agent(isolation:*)"];
const outreach = ["WebFetch", "WebSearch", "SendMessage", "Workflow", "CronCreate", "mcp__*"];

/** Claude Code, through the adapter claude-agent-acp. */
export const claudeAcpPreset: Preset = {
  id: "claudeAcp",
  name: "Claude Code over ACP",
  command: "claude-agent-acp",
  args: [],
  install: npmInstall("@agentclientprotocol/claude-agent-acp"),
  variables: [
    /^ANTHROPIC_/,
    /^CLAUDE_(CONFIG_DIR|CODE_(OAUTH_TOKEN|EXECUTABLE|MAX_RETRIES|MAX_OUTPUT_TOKENS|DISABLE_\w+))$/,
  ],
  login: "claude auth login",
  verified: everyLevelOn("0.117.1"),
  instructionFiles: ["CLAUDE.md", ".claude/CLAUDE.md"],
  setup: (context) => claudeSetup(context, ["user"]),
  steeringVersions: ["0.117.1"],
  // Its cost is a running total, whose start is unknown after a resume.
  meters: ["tokens"],
  grantsHostTools: true,
  toolNameOf,
  // Claude Code kills a command 1.5 s after it asked it to end.
  commandLagMs: 3000,
  action: (call, action) => (toolNameOf(call)?.startsWith("mcp__") ? { ...action, kind: "tool" } : action),
};

function toolNameOf(call: Fields): string | undefined {
  return textAt(call, "_meta", "claudeCode", "toolName");
}

/**
 * Starts the adapter so that Claude Code asks.
 *
 * @param userSources - The user's own settings, if they are to be loaded.
 */
export function claudeSetup(context: SetupContext, userSources: readonly "user"[]): Setup {
  const { access, trustProject, folder, env, toolServer, failFast } = context;
  const asking = {
    permissions: { ask: [...commands, ...edits, ...outreach] },
    // The user's sandbox may be wider than the workspace, and a command inside it would not ask.
    sandbox: { autoAllowBashIfSandboxed: false },
    autoMemoryEnabled: false,
    // A hook of the user's can answer a request before it reaches the host.
    ...(!trustProject && { disableAllHooks: true }),
  };
  const options = {
    settingSources: trustProject ? [...userSources, "project", "local"] : userSources,
    strictMcpConfig: !trustProject,
    verbatimPrompts: true,
    disallowedTools: ["AskUserQuestion", "EnterPlanMode", "ExitPlanMode"],
    ...(access !== "full" && { settings: asking }),
  };
  return {
    files: { "prelude.sh": unsetScript(credentials) },
    env: {
      CLAUDE_ENV_FILE: join(folder, "prelude.sh"),
      DISABLE_AUTOUPDATER: "1",
      // Its ten retries include a refused key, and the adapter reports none of them.
      CLAUDE_CODE_MAX_RETRIES: env.CLAUDE_CODE_MAX_RETRIES ?? "3",
      ...(toolServer && { MCP_TOOL_TIMEOUT: String(toolTimeoutMs) }),
    },
    ...(failFast && { enforcedEnv: { CLAUDE_CODE_MAX_RETRIES: "0" } }),
    // Also at `full`, where the host grants every request: Claude Code refuses its bypass mode to root.
    mode: "default",
    sessionMeta: { claudeCode: { options } },
  };
}

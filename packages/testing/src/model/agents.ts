import { gemini, opencode, pi, qwen } from "./acp-agents.ts";
import { questionInput, type Recipe } from "./recipe.ts";

/** The agents that the offline model can set up. */
export type AgentName = "claude" | "codex" | "gemini" | "opencode" | "qwen" | "pi" | "claudeAcp" | "codexAcp";

const claude: Recipe = {
  env: ({ url, key, retries }) => ({
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: key,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_MAX_RETRIES: retries?.toString(),
  }),
  files: () => ({}),
  knownBy: ["Bash", "Read"],
  shell: (command, escalate) => ({
    tool: "Bash",
    input: escalate ? { command, dangerouslyDisableSandbox: true } : { command },
  }),
  write: (path, content) => ({ tool: "Write", input: { file_path: path, content } }),
  question: (question) => ({ tool: "AskUserQuestion", input: questionInput(question, { multiSelect: false }) }),
  mcpTool: (server, tool) => `mcp__${server}__${tool}`,
  additions: [/^\s*<system-reminder>(?![^]*<task-notification>)/],
  interruptions: [/^\[Request interrupted by user/],
};

const codex: Recipe = {
  env: ({ home, key }) => ({ CODEX_HOME: `${home}/.codex`, OPENAI_API_KEY: key }),
  files: ({ url, retries }) => ({
    ".codex/config.toml": [
      // Codex chooses its tools by the model's name. This one gets plain function tools.
      `model = "gpt-5.5"`,
      `model_provider = "offline"`,
      `features.plugins = false`,
      `analytics.enabled = false`,
      `[model_providers.offline]`,
      `name = "Offline model"`,
      `base_url = "${url}/v1"`,
      `wire_api = "responses"`,
      `env_key = "OPENAI_API_KEY"`,
      // The two counts multiply.
      ...(retries === undefined ? [] : [`request_max_retries = 0`, `stream_max_retries = ${retries}`]),
      "",
    ].join("\n"),
  }),
  knownBy: ["exec_command"],
  shell: (cmd, escalate) => ({
    tool: "exec_command",
    input: escalate ? { cmd, sandbox_permissions: "require_escalated", justification: "The task needs it." } : { cmd },
  }),
  // aimock cannot call Codex's free-form patch tool, but Codex takes this command for one.
  write: (path, content) => {
    const lines = content.replace(/\n$/, "").split("\n");
    const patch = ["*** Begin Patch", `*** Add File: ${path}`, ...lines.map((line) => `+${line}`), "*** End Patch"];
    return { tool: "exec_command", input: { cmd: `apply_patch <<'PATCH'\n${patch.join("\n")}\nPATCH` } };
  },
  question: (question) => ({ tool: "request_user_input", input: questionInput(question, { id: "question" }) }),
  mcpTool: (server, tool) => `mcp__${server}.${tool}`,
  additions: [/^<(environment_context|turn_aborted|subagent_notification)>/, /^# AGENTS\.md instructions/],
  interruptions: [],
};

/**
 * One row for each agent. No two may set the same variable or file differently, since they can share a home. Qwen Code
 * has Gemini CLI's tools and more, and OpenCode has Pi's and more, so each comes before the other.
 */
export const recipes: Readonly<Record<AgentName, Recipe>> = {
  claude,
  codex,
  qwen,
  gemini,
  opencode,
  pi,
  claudeAcp: claude,
  codexAcp: codex,
};

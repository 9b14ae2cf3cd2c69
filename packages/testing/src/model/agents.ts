/** The agents that the offline model can set up. */
export type AgentName = "claude" | "codex";

/** What a recipe is filled in with. */
export interface Site {
  readonly url: string;
  readonly home: string;
  readonly key: string;
  /** Undefined leaves the agent's own default. */
  readonly retries: number | undefined;
}

/** A call of one of an agent's own tools. */
export interface NativeCall {
  readonly tool: string;
  readonly input: object;
}

/** Everything that the offline model knows about one agent. */
export interface Recipe {
  readonly env: (site: Site) => Record<string, string | undefined>;
  /** By path within the home. */
  readonly files: (site: Site) => Record<string, string>;
  /** Tools that only this agent offers. */
  readonly knownBy: readonly string[];
  readonly shell: (command: string, escalate: boolean) => NativeCall;
  readonly write: (path: string, content: string) => NativeCall;
  /** The name under which the model calls an MCP server's tool. */
  readonly mcpTool: (server: string, tool: string) => string;
  /** Text that the agent sends in the user's name. */
  readonly additions: readonly RegExp[];
  /** Text with which the agent closes a cancelled prompt, inside the message that holds the next one. */
  readonly interruptions: readonly RegExp[];
}

/** One row for each agent. No two may set the same variable or file differently, since they can share a home. */
export const recipes: Readonly<Record<AgentName, Recipe>> = {
  claude: {
    env: ({ url, key, retries }) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: key,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_MAX_RETRIES: retries?.toString(),
    }),
    files: () => ({}),
    knownBy: ["Bash", "Read"],
    shell: (command) => ({ tool: "Bash", input: { command } }),
    write: (path, content) => ({ tool: "Write", input: { file_path: path, content } }),
    mcpTool: (server, tool) => `mcp__${server}__${tool}`,
    additions: [/^\s*<system-reminder>(?![^]*<task-notification>)/],
    interruptions: [/^\[Request interrupted by user/],
  },
  codex: {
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
      input: escalate
        ? { cmd, sandbox_permissions: "require_escalated", justification: "The task needs it." }
        : { cmd },
    }),
    // aimock cannot call Codex's free-form patch tool, but Codex takes this command for one.
    write: (path, content) => {
      const lines = content.replace(/\n$/, "").split("\n");
      const patch = ["*** Begin Patch", `*** Add File: ${path}`, ...lines.map((line) => `+${line}`), "*** End Patch"];
      return { tool: "exec_command", input: { cmd: `apply_patch <<'PATCH'\n${patch.join("\n")}\nPATCH` } };
    },
    mcpTool: (server, tool) => `mcp__${server}.${tool}`,
    additions: [/^<(environment_context|turn_aborted|subagent_notification)>/, /^# AGENTS\.md instructions/],
    interruptions: [],
  },
};

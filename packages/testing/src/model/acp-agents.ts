import { questionInput, type Recipe } from "./recipe.ts";

/** For agents that are told which models exist. The first is the default. */
const models = ["offline-1", "offline-2"] as const;

/** Gemini CLI. */
export const gemini: Recipe = {
  env: ({ url, key }) => ({ GEMINI_API_KEY: key, GOOGLE_GEMINI_BASE_URL: url }),
  files: ({ retries }) => ({
    ".gemini/settings.json": JSON.stringify({
      // With no model named, it asks another model to choose one for each prompt.
      model: { name: "gemini-2.5-flash" },
      security: { auth: { selectedType: "gemini-api-key" } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false, maxAttempts: retries === undefined ? undefined : retries + 1 },
    }),
  }),
  knownBy: ["run_shell_command", "read_file"],
  shell: (command) => ({ tool: "run_shell_command", input: { command } }),
  write: (path, content) => ({ tool: "write_file", input: { file_path: path, content } }),
  question: (question) => ({ tool: "ask_user", input: questionInput(question, { type: "choice" }) }),
  mcpTool: (server, tool) => `mcp_${server}_${tool}`,
  additions: [/^<session_context>/],
  interruptions: [],
};

/** Qwen Code, which began as a copy of Gemini CLI. */
export const qwen: Recipe = {
  ...gemini,
  env: ({ url, key }) => ({ OPENAI_API_KEY: key, OPENAI_BASE_URL: `${url}/v1`, OPENAI_MODEL: models[0] }),
  files: ({ url, retries }) => ({
    ".qwen/settings.json": JSON.stringify({
      security: { auth: { selectedType: "openai" } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false },
      // These make model calls of their own after each turn.
      ui: { enableFollowupSuggestions: false },
      memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false },
      modelProviders: {
        openai: models.map((id) => ({
          id,
          baseUrl: `${url}/v1`,
          envKey: "OPENAI_API_KEY",
          generationConfig: { maxRetries: retries, modalities: { image: true } },
        })),
      },
    }),
  }),
  knownBy: ["agent", "todo_write"],
  question: (question) => ({ tool: "ask_user_question", input: questionInput(question, { multiSelect: false }) }),
  mcpTool: (server, tool) => `mcp__${server}__${tool}`,
  additions: [],
};

/** OpenCode. It has no setting for retries. */
export const opencode: Recipe = {
  env: () => ({ OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_DISABLE_AUTOUPDATE: "1" }),
  files: ({ url, key }) => {
    const model = {
      limit: { context: 100_000, output: 4000 },
      modalities: { input: ["text", "image"], output: ["text"] },
    };
    return {
      // It installs its plugin library in the background.
      ".npmrc": "offline=true\n",
      ".config/opencode/opencode.json": JSON.stringify({
        $schema: "https://opencode.ai/config.json",
        model: `offline/${models[0]}`,
        enabled_providers: ["offline"],
        provider: {
          offline: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${url}/v1`, apiKey: key },
            models: Object.fromEntries(models.map((id) => [id, model])),
          },
        },
      }),
    };
  },
  knownBy: ["todowrite", "glob"],
  shell: (command) => ({ tool: "bash", input: { command, description: "Runs a command" } }),
  write: (path, content) => ({ tool: "write", input: { filePath: path, content } }),
  question: (question) => ({ tool: "question", input: questionInput(question) }),
  mcpTool: (server, tool) => `${server}_${tool}`,
  additions: [],
  interruptions: [],
};

/** Pi. */
export const pi: Recipe = {
  env: () => ({ PI_OFFLINE: "1" }),
  files: ({ url, key, retries }) => ({
    ".pi/agent/models.json": JSON.stringify({
      providers: {
        offline: {
          baseUrl: `${url}/v1`,
          api: "openai-completions",
          apiKey: key,
          models: models.map((id) => ({ id, input: ["text", "image"] })),
        },
      },
    }),
    ".pi/agent/settings.json": JSON.stringify({
      defaultProvider: "offline",
      defaultModel: models[0],
      quietStartup: true,
      retry: retries === undefined ? undefined : { maxRetries: retries, provider: { maxRetries: 0 } },
    }),
  }),
  knownBy: ["bash"],
  shell: (command) => ({ tool: "bash", input: { command } }),
  write: (path, content) => ({ tool: "write", input: { path, content } }),
  mcpTool: (server, tool) => `mcp__${server}__${tool}`,
  additions: [],
  interruptions: [],
};

import type { McpServer, Opening } from "@drover/core";
import { accessParams } from "./access.ts";
import { credentialVariables, providerOf, usesBedrock } from "./launch.ts";
import type { Server } from "./server.ts";
import type { Fields, UserConfig } from "./wire.ts";

/** Everything that a thread is given, the same on start and on resume. None of it is saved in the user's files. */
export function threadParams(
  settings: Opening,
  { config: user, env, marks }: Pick<Server, "config" | "env" | "marks">,
  ruleFolders: readonly string[],
): Fields {
  const access = accessParams(settings, ruleFolders);
  const asks = settings.access !== "full";
  const given = Object.entries(settings.mcpServers).map(([name, server]) => [name, mcpConfig(server)] as const);
  const mcpServers = new Map<string, Fields>(given);
  if (asks) {
    for (const name of [...mcpServers.keys(), ...Object.keys(user.mcp_servers ?? {})]) {
      mcpServers.set(name, { ...mcpServers.get(name), ...alwaysAsk(user.mcp_servers?.[name]) });
    }
  }
  // Blanking a variable holds whatever filters the user has set, and leaves those filters in force.
  const hidden = credentialVariables(user).flatMap((name) => (name in env ? [[name, ""]] : []));
  return {
    ...access,
    cwd: settings.cwd,
    model: settings.model,
    developerInstructions: settings.instructions,
    config: {
      ...access.config,
      model_reasoning_effort: settings.effort,
      mcp_servers: Object.fromEntries(mcpServers),
      "shell_environment_policy.set": { ...Object.fromEntries(hidden), ...marks },
      ...(settings.failFast && withoutSilentRetries(user)),
      // With this on, a refused connection is retried for ever.
      "features.unbounded_connection_retries": false,
      // With this on, a steer cuts off the message that the model is writing.
      "features.instant_interrupt": false,
      // Without this, the model can ask questions only in plan mode. Codex would warn of it at every start.
      "features.default_mode_request_user_input": true,
      suppress_unstable_features_warning: true,
      "tools.update_plan.enabled": true,
    },
  };
}

/** Codex reports only its outer retries. The inner ones can be turned off, but not for a provider that is built in. */
function withoutSilentRetries(user: UserConfig): Fields {
  const name = user.model_provider;
  if (!name || usesBedrock(user) || !providerOf(user)) return {};
  return { model_providers: { [name]: { request_max_retries: 0 } } };
}

function mcpConfig(server: McpServer): Fields {
  const transport = "url" in server ? { url: server.url, http_headers: server.headers } : server;
  return { ...transport, enabled: true, required: true };
}

/** MCP servers run outside the sandbox, and Codex would believe a tool that calls itself harmless. */
function alwaysAsk(server: NonNullable<UserConfig["mcp_servers"]>[string] | undefined): Fields {
  const tools = Object.keys(server?.tools ?? {}).map((tool) => [tool, { approval_mode: "prompt" }]);
  return { default_tools_approval_mode: "prompt", tools: Object.fromEntries(tools) };
}

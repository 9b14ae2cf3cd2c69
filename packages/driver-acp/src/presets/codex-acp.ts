import { join } from "node:path";
import { lineage } from "@drover/acp-transport-stdio";
import type { McpServer } from "@drover/core";
import { toolTimeoutMs } from "../host-tools.ts";
import type { Fields, Preset, Setup, SetupContext } from "../preset.ts";
import { dig } from "../wire.ts";
import { everyLevelOn, npmInstall, refuse } from "./common.ts";
import { filesIn, homeOf, textOf } from "./folders.ts";

const credentials = ["OPENAI_API_KEY", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN"];
const unconfinedFeatures = ["apps", "plugins", "computer_use", "browser_use", "request_permissions_tool"];
const unasked = { default_tools_approval_mode: "approve", tool_timeout_sec: Math.floor(toolTimeoutMs / 1000) };

/** Codex, through the adapter codex-acp. */
export const codexAcpPreset: Preset = {
  id: "codexAcp",
  name: "Codex over ACP",
  command: "codex-acp",
  args: [],
  install: npmInstall("@agentclientprotocol/codex-acp"),
  variables: [...credentials, /^CODEX_(HOME|PATH|CA_CERTIFICATE)$/, /^OPENAI_(BASE_URL|ORGANIZATION|PROJECT)$/],
  login: "codex login",
  verified: everyLevelOn("2.14.1"),
  instructionFiles: ["AGENTS.override.md", "AGENTS.md"],
  setup,
  steeringVersions: ["2.14.1"],
  meters: ["tokens"],
  grantsHostTools: true,
  argumentsOf: (call) => dig(call, "rawInput", "arguments"),
  elicits: false,
  // It reports an MCP call as a command.
  action: (call, action) =>
    action.command === undefined && dig(call, "rawInput", "server") ? { ...action, kind: "tool" } : action,
};

async function setup(context: SetupContext): Promise<Setup> {
  const { access, trustProject, cwd, extraDirs, mcpServers, toolServer } = context;
  const asks = access !== "full";
  if (asks) await refuseExemptions(context);
  // Its workspace mode also opens the temporary folder. In this one a patch asks, and the host grants what it covers.
  const mode = asks ? "read-only" : "agent-full-access";
  const trust = { trust_level: trustProject ? "trusted" : "untrusted" };
  const off = [
    "unbounded_connection_retries",
    "skill_mcp_dependency_install",
    ...(asks ? unconfinedFeatures : []),
    ...(asks && !trustProject ? ["hooks"] : []),
  ];
  const config = {
    // The adapter trusts every folder that is left undecided.
    projects: Object.fromEntries([cwd, ...extraDirs].flatMap(lineage).map((folder) => [folder, trust])),
    features: Object.fromEntries(off.map((feature) => [feature, false])),
    mcp_servers: Object.fromEntries(
      Object.entries(mcpServers).map(([name, server]) => [
        name,
        { ...askingServer(server), ...(name === toolServer?.name && unasked) },
      ]),
    ),
    "shell_environment_policy.set": Object.fromEntries([...credentials, "CODEX_CONFIG"].map((name) => [name, ""])),
    ...(asks && { web_search: "disabled" }),
  };
  return {
    env: { NO_BROWSER: "1" },
    enforcedEnv: { CODEX_CONFIG: JSON.stringify(config), INITIAL_AGENT_MODE: mode },
    mode,
    delivers: ["mcpServers"],
  };
}

/** Given through the protocol, a server's tools would run unasked whenever they call themselves harmless. */
function askingServer(server: McpServer): Fields {
  const address = "url" in server ? { url: server.url, http_headers: server.headers } : server;
  return { ...address, required: true, default_tools_approval_mode: "prompt" };
}

/** The adapter fixes the sandbox of each turn itself, so what the user has exempted from it cannot be taken back. */
async function refuseExemptions({ env }: SetupContext): Promise<void> {
  const home = env.CODEX_HOME || join(homeOf(env), ".codex");
  const remedy = "Use codex() from @drover/driver-codex, which confines them.";
  for (const path of await filesIn(join(home, "rules"), /\.rules$/)) {
    if ((await textOf(path)).includes("prefix_rule")) {
      refuse(`Through codex-acp, the rules in ${path} can run commands unasked and outside the sandbox. ${remedy}`);
    }
  }
  const path = join(home, "config.toml");
  if (/^[^#\n]*mcp_servers/m.test(await textOf(path))) {
    refuse(`Through codex-acp, the MCP servers in ${path} can be called unasked. ${remedy}`);
  }
}

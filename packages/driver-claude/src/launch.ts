import { resolve } from "node:path";
import { DroverError, type JsonSchema, type McpServer, type Opening } from "@drover/core";
import { type Policy, sandboxSettings } from "./access.ts";
import { hasTools, hostServer, longestWaitMs } from "./host-tools.ts";
import type { ClaudeOptions } from "./options.ts";
import type { UserSettings } from "./user-settings.ts";

/** What was settled and looked up before the start. */
export interface Plan {
  readonly sessionId: string;
  /** The session to copy. Claude Code writes the copy with its first prompt. */
  readonly forkOf?: string;
  /** The last row of its record to copy. Default: all that it has. */
  readonly forkPoint?: string;
  /** What every turn must be answered in the shape of. */
  readonly schema?: JsonSchema;
  /** Has the process wait to be told its workspace. */
  readonly isSpare?: boolean;
  readonly policy: Policy;
  readonly user: UserSettings;
  /** The variables to keep from commands. */
  readonly credentials: readonly string[];
  /** The repository's instructions, where Claude Code will not load them itself. */
  readonly projectInstructions?: string;
}

const efforts = ["low", "medium", "high", "xhigh", "max"];

/** Claude Code's arguments. Their size does not depend on content: that travels in `initializeRequest`. */
export function argumentsFor(options: ClaudeOptions, opening: Opening, plan: Plan): string[] {
  const model = opening.model ?? options.model;
  // Values follow an equals sign, so that none is read as a flag and no list swallows what comes next.
  return [
    "--print",
    "--verbose",
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--include-partial-messages",
    "--forward-subagent-text",
    "--await-initialize",
    "--initialize-fields=settings",
    ...(plan.isSpare ? ["--await-claim"] : []),
    `--permission-mode=${plan.policy.mode === "default" ? "manual" : plan.policy.mode}`,
    "--permission-prompt-tool=stdio",
    // No level confines reading. Naming Glob and Grep also brings them back, so that a search needs no command.
    `--allowedTools=Read,Glob,Grep${hasTools(opening.tools) ? `,mcp__${hostServer}` : ""}`,
    // Nobody reviews a plan, and leaving plan mode would change the permission mode.
    "--disallowedTools=EnterPlanMode,ExitPlanMode",
    ...(opening.trustProject ? ["--setting-sources=project,local"] : ["--setting-sources=", "--strict-mcp-config"]),
    `${opening.resume === undefined || plan.forkOf !== undefined ? "--session-id" : "--resume"}=${plan.sessionId}`,
    ...(plan.forkOf === undefined ? [] : [`--resume=${plan.forkOf}`, "--fork-session"]),
    ...(plan.forkPoint === undefined ? [] : [`--resume-session-at=${plan.forkPoint}`]),
    ...opening.extraDirs.map((dir) => `--add-dir=${resolve(opening.cwd, dir)}`),
    ...(model === undefined ? [] : [`--model=${model}`]),
    ...(opening.effort === undefined ? [] : [`--effort=${opening.effort}`]),
    // Last, so that a flag that lacks its value cannot take one of ours.
    ...(options.args ?? []),
  ];
}

/** The first request, which Claude Code reads before it loads anything. */
export function initializeRequest(
  opening: Opening,
  { policy, user, credentials, projectInstructions, schema }: Plan,
): object {
  const { env: _inEnvironment, permissions, ...login } = user;
  const servers = Object.entries(opening.mcpServers).map(([name, server]) => [name, toServerConfig(server)]);
  return {
    subtype: "initialize",
    settings: {
      ...login,
      permissions: { deny: permissions.deny, ask: [...permissions.ask, ...policy.ask] },
      ...(policy.sandboxed && { sandbox: sandboxSettings(opening, credentials) }),
      // Claude Code writes its memory outside the workspace without asking.
      ...(opening.access !== "full" && { autoMemoryEnabled: false }),
    },
    ...(servers.length > 0 && { mcpServers: Object.fromEntries(servers) }),
    ...(hasTools(opening.tools) && {
      sdkMcpServers: [hostServer],
      // A call can wait for a person. Left alone, Claude Code would give it up, or move it to the background.
      sdkMcpServerConfigs: { [hostServer]: { timeout: longestWaitMs, disableAutoBackground: true } },
    }),
    jsonSchema: schema,
    appendSystemPrompt: instructionsFor(opening, projectInstructions),
    // A snapshot would keep the first instructions, whatever a resume passes.
    systemPromptSnapshot: false,
  };
}

/** What is added to Claude Code's system prompt. */
export function instructionsFor({ instructions }: Opening, projectInstructions?: string): string | undefined {
  return [projectInstructions, instructions].filter(Boolean).join("\n\n") || undefined;
}

/** Refuses what Claude Code would misread: it ignores an unknown effort, and takes any other id for a search term. */
export function checkOpening({ effort, resume, tools, mcpServers }: Opening): void {
  if (hasTools(tools) && Object.hasOwn(mcpServers, hostServer)) {
    throw new DroverError("invalid_options", `The host's tools use the MCP server name "${hostServer}". Rename yours.`);
  }
  if (effort !== undefined && !efforts.includes(effort)) {
    throw new DroverError("unsupported", `Claude Code has no effort "${effort}". Choose ${efforts.join(", ")}.`);
  }
  if (resume !== undefined && !/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(resume)) {
    throw new DroverError("resume_failed", `Claude Code has no session "${resume}": its session ids are UUIDs.`);
  }
}

function toServerConfig(server: McpServer): object {
  // Without alwaysLoad, the model sees a server's tools only if it thinks to search for them.
  return { type: "url" in server ? "http" : "stdio", ...server, alwaysLoad: true };
}

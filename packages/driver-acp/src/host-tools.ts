import { randomBytes } from "node:crypto";
import { DroverError, type Opening } from "@drover/core";
import type { Profile } from "./agent.ts";
import type { Fields, Quirks, ToolServer } from "./preset.ts";
import { dig, textAt } from "./wire.ts";

/** An opening whose host tools, if it has any, are one of its `mcpServers`. */
export type Served = Opening & { readonly toolServer?: ToolServer };

/** The longest wait that a timer can hold, which is 24 days. A host tool may wait for a person. */
export const toolTimeoutMs = 2 ** 31 - 1;

/** Adds the host's tools to the session's MCP servers. */
export async function serveTools({ name: agent, grantsHostTools }: Profile, opening: Opening): Promise<Served> {
  const { tools, access, mcpServers } = opening;
  if (!tools || tools.specs.length === 0) return opening;
  if (!grantsHostTools && access !== "full") {
    const remedy = 'Use access: "full", or leave out tools.';
    throw new DroverError("unsupported", `${agent} has no known way to call only the host's tools unasked. ${remedy}`);
  }
  if (!tools.overMcp) {
    throw new DroverError("unsupported", `${agent} takes tools only over MCP. Pass toolBridge: mcpBridge().`);
  }
  // Agents grant by name, so no configuration and no other server may be able to claim this one beforehand.
  const name = `host${randomBytes(5).toString("hex")}`;
  const toolServer = { name, tools: tools.specs.map((spec) => spec.name) };
  return { ...opening, mcpServers: { ...mcpServers, [name]: await tools.overMcp() }, toolServer };
}

/** Whether the agent itself says that a call is of a host tool. A title never counts, since a model can choose it. */
export function isHostCall(call: Fields, server: ToolServer | undefined, { toolNameOf }: Quirks): boolean {
  return server?.tools.some((tool) => toolNameOf?.(call) === `mcp__${server.name}__${tool}`) ?? false;
}

/** The host tool that a call seems to be of. This is good for naming it in events, and grants nothing. */
export function hostToolIn(call: Fields, { name, tools }: ToolServer, quirks: Quirks): string | undefined {
  // The Codex adapter reports an MCP call as a command. The title of a real command is the model's.
  if (call.kind === "execute") {
    const isOurs = dig(call, "rawInput", "server") === name;
    return tools.find((tool) => isOurs && dig(call, "rawInput", "tool") === tool);
  }
  // Gemini CLI makes an argument called `command` the title, but always starts the id with the tool's name.
  const inId = textAt(call, "toolCallId")?.split("__")[0];
  const labels = [quirks.toolNameOf?.(call), textAt(call, "name"), textAt(call, "title"), inId];
  return tools.find((tool) => spellings(name, tool).some((spelling) => labels.includes(spelling)));
}

function spellings(server: string, tool: string): string[] {
  const prefixes = [`${server}_`, `mcp_${server}_`, `mcp__${server}__`];
  return [...prefixes.map((prefix) => prefix + tool), `${tool} (${server} MCP Server)`];
}

import type { ToolSet } from "@drover/core";
import { type McpMessage, toolCallSchema } from "./wire.ts";

/** The MCP server that Claude Code takes the host for. Its messages travel as control requests. */
export const hostServer = "drover";

/** The longest delay that a timer takes, about 25 days. Claude Code has no way to say "no limit". */
export const longestWaitMs = 2 ** 31 - 1;

/** Whether there is any tool to offer. */
export function hasTools(tools: ToolSet | undefined): tools is ToolSet {
  return tools !== undefined && tools.specs.length > 0;
}

/** The plain name of the host tool that Claude Code calls `name`, if it is one. */
export function hostToolName(name: string, tools: ToolSet | undefined): string | undefined {
  return tools?.specs.find((spec) => name === `mcp__${hostServer}__${spec.name}`)?.name;
}

/** The host's JSON-RPC reply to one message. Claude Code expects one even to a notification. */
export async function serveTools(tools: ToolSet, message: McpMessage, withdrawn: AbortSignal): Promise<object> {
  const { id = 0, method, params } = message;
  const reply = (result: object): object => ({ jsonrpc: "2.0", id, result });
  if (message.id === undefined || method === "ping") return reply({});
  if (method === "initialize") {
    const serverInfo = { name: hostServer, version: "1" };
    return reply({ protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo });
  }
  if (method === "tools/list") {
    // Without alwaysLoad, the model sees a tool only if it thinks to search for it.
    return reply({ tools: tools.specs.map((spec) => ({ ...spec, _meta: { "anthropic/alwaysLoad": true } })) });
  }
  const call = method === "tools/call" ? toolCallSchema.safeParse(params).data : undefined;
  if (!call) return { jsonrpc: "2.0", id, error: { code: -32601, message: `Unsupported request: ${method}` } };
  const { name, arguments: input = {}, _meta: meta } = call;
  const { text, isError } = await tools.call({ name, input, callId: meta?.["claudecode/toolUseId"] }, withdrawn);
  return reply({ content: [{ type: "text", text }], isError });
}

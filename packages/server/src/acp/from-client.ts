import { isAbsolute } from "node:path";
import type * as acp from "@agentclientprotocol/sdk";
import { type AgentSettings, DroverError, type McpServer, type Part } from "@drover/core";

/** Where a client wants a session to work, and with what. */
export type Place = Pick<acp.ResumeSessionRequest, "cwd" | "additionalDirectories" | "mcpServers">;

/** A client's prompt as Drover's input. A link is passed as text, for the agent to open with its own tools. */
export function toInput(prompt: readonly acp.ContentBlock[]): Part[] {
  return prompt.map((block): Part => {
    if (block.type === "text") return { type: "text", text: block.text };
    if (block.type === "image") return { type: "image", mediaType: block.mimeType, data: block.data };
    if (block.type === "resource_link") return { type: "text", text: `[${block.name}](${block.uri})` };
    if (block.type === "resource") return fromResource(block.resource);
    throw new DroverError("invalid_options", `A prompt cannot hold ${block.type}.`);
  });
}

/** The settings that a client chooses. */
export function toSettings(place: Place): Pick<AgentSettings, "cwd" | "extraDirs" | "mcpServers"> {
  const { cwd, additionalDirectories: extraDirs = [], mcpServers = [] } = place;
  const relative = [cwd, ...extraDirs].find((path) => !isAbsolute(path));
  if (relative !== undefined) throw new DroverError("invalid_options", `"${relative}" is not an absolute path.`);

  const servers = new Map<string, McpServer>();
  for (const server of mcpServers) {
    // Editors allow any name, and agents make tool names from it.
    const name = server.name.replaceAll(/[^\w-]/g, "_");
    if (servers.has(name)) throw new DroverError("invalid_options", `Two MCP servers come to the name "${name}".`);
    servers.set(name, toMcpServer(server));
  }
  return { cwd, extraDirs, mcpServers: Object.fromEntries(servers) };
}

function fromResource(resource: acp.EmbeddedResource["resource"]): Part {
  const { uri: name, mimeType } = resource;
  // Whatever type an editor gives to source code, every agent takes plain text.
  if ("text" in resource) {
    return { type: "file", name, mediaType: "text/plain", data: Buffer.from(resource.text).toString("base64") };
  }
  if (mimeType?.startsWith("image/")) return { type: "image", mediaType: mimeType, data: resource.blob };
  return { type: "file", name, mediaType: mimeType ?? "application/octet-stream", data: resource.blob };
}

function toMcpServer(server: acp.McpServer): McpServer {
  if ("command" in server) return { command: server.command, args: server.args, env: byName(server.env) };
  if (server.type === "http") return { url: server.url, headers: byName(server.headers) };
  throw new DroverError("invalid_options", `The MCP server "${server.name}" must use stdio or HTTP.`);
}

function byName(pairs: readonly { name: string; value: string }[]): Record<string, string> {
  return Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
}

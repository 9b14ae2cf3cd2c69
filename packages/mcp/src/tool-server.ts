import type { ToolSet } from "@drover/core";
import { McpServer, type ServerContext } from "@modelcontextprotocol/server";
import { z } from "zod";

/** The servers that are running a call, by client and request id. */
export type RunningCalls = Map<string, McpServer>;

/** Well under the minute after which MCP clients commonly give up. */
const progressEveryMs = 10_000;

/** Where Claude Code and Codex put their own id for a call. */
const callIdKeys = ["claudecode/toolUseId", "callId"];

/** Claude Code otherwise leaves a tool out of the model's list until the model searches for it. */
const alwaysLoad = { "anthropic/alwaysLoad": true };

/** The MCP server for one request of `client`. Arguments go to `tools` unchecked: validating them is its job. */
export function toolServer(tools: ToolSet, running: RunningCalls, client: string): McpServer {
  const mcp = new McpServer({ name: "drover", version: "1" }, { logger: {} });
  const { server } = mcp;
  const keyOf = (requestId: unknown): string => JSON.stringify([client, requestId]);
  server.registerCapabilities({ tools: {} });

  server.setRequestHandler("tools/list", () => ({
    tools: tools.specs.map(({ name, description, inputSchema }) => ({
      name,
      description,
      inputSchema: { ...inputSchema, type: "object" as const },
      _meta: alwaysLoad,
    })),
  }));

  server.setRequestHandler("tools/call", async ({ params: { name, arguments: input = {} } }, { mcpReq }) => {
    const { id, signal, _meta: meta } = mcpReq;
    const callId = callIdKeys.map((key) => z.string().min(1).safeParse(meta?.[key]).data).find(Boolean);
    const stopProgress = reportProgress(mcpReq);
    running.set(keyOf(id), mcp);
    try {
      const { text, isError } = await tools.call({ name, input, callId }, signal);
      return { content: [{ type: "text", text }], isError };
    } finally {
      stopProgress();
      running.delete(keyOf(id));
    }
  });

  // A cancellation is a request of its own, so it reaches another server than the call did.
  server.setNotificationHandler("notifications/cancelled", ({ params }) =>
    running.get(keyOf(params.requestId))?.close(),
  );
  return mcp;
}

/** Tells a client that asked for progress that the call lives. Returns a function that stops it. */
function reportProgress({ _meta: meta, notify, signal }: ServerContext["mcpReq"]): () => void {
  const progressToken = meta?.progressToken;
  if (progressToken === undefined) return () => {};
  let progress = 0;
  const timer = setInterval(() => {
    notify({ method: "notifications/progress", params: { progressToken, progress: ++progress } }).catch(() => {});
  }, progressEveryMs);
  const stop = (): void => clearInterval(timer);
  signal.addEventListener("abort", stop);
  return stop;
}

import type { McpServer } from "./settings.ts";

/** A JSON Schema. */
export type JsonSchema = Readonly<Record<string, unknown>>;

/** A host tool, as the model sees it. */
export interface ToolSpec {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: JsonSchema;
}

/** What goes back to the model. */
export interface ToolResult {
  readonly text: string;
  readonly isError: boolean;
}

/** The host's tools for one session. */
export interface ToolSet {
  readonly specs: readonly ToolSpec[];
  /**
   * Validates the input, asks for approval where the tool wants that, and runs it. It never rejects, and can take as
   * long as a person does. `callId` is the agent's id for the call, where it is known.
   */
  readonly call: (call: { name: string; input: unknown; callId?: string }, signal?: AbortSignal) => Promise<ToolResult>;
}

/**
 * The tools that a driver must offer its agent. The agent must be able to call them without asking, at any access: the
 * host does the asking. Their events have the kind `tool` and the plain name.
 */
export interface HostTools extends ToolSet {
  /**
   * For an agent that takes tools only over MCP: an endpoint that serves them until the connection has closed. Rejects
   * with `unsupported` if the host has no `toolBridge`.
   */
  readonly overMcp?: () => Promise<McpServer>;
}

/** Serves host tools over MCP. `mcpBridge()` from `@drover/mcp` makes one. */
export interface ToolBridge {
  /** Each call gives an endpoint of its own, which only its holder can use. */
  serve(tools: ToolSet): Promise<{ readonly server: McpServer; close(): Promise<void> }>;
}

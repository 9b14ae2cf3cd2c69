import { z } from "zod";
import { type Access, accessLevels } from "./access.ts";

/** An MCP server for the agent to use. A session does not open without it. */
export type McpServer =
  | { readonly command: string; readonly args?: readonly string[]; readonly env?: Readonly<Record<string, string>> }
  | { readonly url: string; readonly headers?: Readonly<Record<string, string>> };

/** Where and how an agent works. They mean the same on every agent; a driver refuses what it cannot honour. */
export interface AgentSettings {
  /** The workspace. */
  readonly cwd: string;
  /** What the agent may do without asking. Default: `read-only`. */
  readonly access: Access;
  /** More folders that count as workspace. */
  readonly extraDirs: readonly string[];
  /** Lets the repository's hooks, MCP servers and settings take effect. Default: false. */
  readonly trustProject: boolean;
  readonly model?: string;
  /** Reasoning effort, in the agent's own words, such as `low` or `high`. */
  readonly effort?: string;
  /** Added to the agent's system prompt. */
  readonly instructions?: string;
  readonly mcpServers: Readonly<Record<string, McpServer>>;
  /** Also reports every line from the agent, unchanged, as a `raw` event. Default: false. */
  readonly raw: boolean;
  /** Fails the turn on a line that is not the protocol, where the default is a `notice`. */
  readonly strict: boolean;
}

const name = z.string().min(1);
const strings = z.record(z.string(), z.string());

const mcpServer = z.union(
  [
    z.strictObject({ command: name, args: z.array(z.string()).optional(), env: strings.optional() }),
    z.strictObject({ url: z.url({ protocol: /^https?$/ }), headers: strings.optional() }),
  ],
  "expected { command, args?, env? } or { url, headers? }",
);

/** Checks `AgentSettings`, and fills in the defaults. */
export const agentSettingsSchema = z.strictObject({
  cwd: name.default(() => process.cwd()),
  access: z.enum(accessLevels).default("read-only"),
  extraDirs: z.array(name).default([]),
  trustProject: z.boolean().default(false),
  model: name.optional(),
  effort: name.optional(),
  instructions: z
    .string()
    .transform((text) => text.toWellFormed())
    .optional(),
  mcpServers: z
    .record(z.string().regex(/^[\w-]+$/), mcpServer, {
      error: (issue) => (issue.code === "invalid_key" ? "a name may hold only letters, digits, _ and -" : undefined),
    })
    .default({}),
  raw: z.boolean().default(false),
  strict: z.boolean().default(false),
});

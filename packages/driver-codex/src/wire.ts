// The parts of the app-server protocol that the driver acts on. Other fields and other types are passed over.
import { DroverError } from "@drover/core";
import { z } from "zod";

/** A JSON object that has not been checked any further. */
export type Fields = Record<string, unknown>;

/** A notification from Codex or, with an `id`, a request. */
export interface Call {
  readonly method: string;
  readonly params: Fields;
  readonly id?: number | string;
}

/** Narrows a value by hand, for the paths that are too hot for a schema. */
export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null;
}

/** Checks what Codex sent as `name`, and throws `protocol` if a field that the driver needs is wrong. */
export function read<Schema extends z.ZodType>(schema: Schema, value: unknown, name: string): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("; ");
  throw new DroverError("protocol", `Codex sent a malformed ${name} (${faults}). Check that its version is supported.`);
}

const text = z.string();
const maybeText = text.nullish();
const table = <Value extends z.ZodType>(value: Value) => z.record(text, value).nullish();

export const refusal = z.object({ message: text });

export const configReport = z.object({
  config: z.object({
    developer_instructions: maybeText,
    model_provider: maybeText,
    model_providers: table(z.object({ env_key: maybeText, env_http_headers: table(text) })),
    mcp_servers: table(z.object({ tools: table(z.unknown()) })),
  }),
  layers: z.array(z.object({ name: z.object({ type: text, file: maybeText }) })),
});
export type UserConfig = z.infer<typeof configReport>["config"];
export type Provider = NonNullable<UserConfig["model_providers"]>[string];

// Parsing drops the account's fields, which say who is logged in.
export const accountReport = z.object({ account: z.object({}).nullish(), requiresOpenaiAuth: z.boolean() });

export const folderListing = z.object({ entries: z.array(z.object({ fileName: text })) });
export const commandResult = z.object({ exitCode: z.number(), stderr: text });
export const terminalPage = z.object({
  data: z.array(z.object({ itemId: text, processId: text })),
  nextCursor: maybeText,
});
export const termination = z.object({ terminated: z.boolean() });

const fileChange = z.object({ path: text, diff: text, kind: z.object({ type: text, move_path: maybeText }) });
export type FileChange = z.infer<typeof fileChange>;

const contentParts = z.array(z.object({ text: text.optional() }));
const item = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), id: text, ...shape });

const knownItem = z.discriminatedUnion("type", [
  item("userMessage", { clientId: maybeText, content: contentParts }),
  item("agentMessage", { text }),
  item("reasoning", { summary: z.array(text).default([]), content: z.array(text).default([]) }),
  item("commandExecution", {
    status: text,
    command: text,
    cwd: maybeText,
    aggregatedOutput: maybeText,
    exitCode: z.number().nullish(),
  }),
  item("fileChange", { status: text, changes: z.array(fileChange) }),
  item("mcpToolCall", {
    status: text,
    server: text,
    tool: text,
    arguments: z.unknown(),
    result: z.object({ content: contentParts }).nullish(),
    error: refusal.nullish(),
  }),
  item("dynamicToolCall", { status: text, tool: text, arguments: z.unknown(), contentItems: contentParts.nullish() }),
  item("collabAgentToolCall", { status: text, tool: text, prompt: maybeText, receiverThreadIds: z.array(text) }),
  item("subAgentActivity", { kind: text, agentThreadId: text, agentPath: text }),
  item("webSearch", { query: text }),
  item("imageView", { path: text }),
  item("imageGeneration", { status: text }),
]);
export type Item = z.infer<typeof knownItem>;

const knownTypes = new Set<string>(knownItem.options.map(({ shape }) => shape.type.value));

/** An item, or nothing for a type that the driver does not know. */
const anyItem = z.preprocess(
  (value) => (isFields(value) && typeof value.type === "string" && !knownTypes.has(value.type) ? null : value),
  knownItem.nullable(),
);

export const turnPage = z.object({ data: z.array(z.object({ items: z.array(anyItem) })), nextCursor: maybeText });

export const threadReport = z.object({
  thread: z.object({ id: text }),
  cwd: text,
  model: text,
  reasoningEffort: maybeText,
  approvalsReviewer: text,
  sandbox: z.object({
    type: text,
    networkAccess: z.unknown().optional(),
    writableRoots: z.array(text).optional(),
    excludeSlashTmp: z.boolean().optional(),
    excludeTmpdirEnvVar: z.boolean().optional(),
  }),
  initialTurnsPage: turnPage.nullish(),
});
export type ThreadReport = z.infer<typeof threadReport>;

const turnError = z.object({ message: text, additionalDetails: maybeText, codexErrorInfo: z.unknown().optional() });
export type TurnError = z.infer<typeof turnError>;

export const turnReport = z.object({
  turn: z.object({ id: text, rootTurnId: maybeText, status: maybeText, error: turnError.nullish() }),
});
export type TurnReport = z.infer<typeof turnReport>["turn"];

export const itemReport = z.object({ item: anyItem });
export const errorReport = z.object({ error: turnError, willRetry: z.boolean() });
export const planReport = z.object({ plan: z.array(z.object({ step: text, status: text })) });

const count = z.number().optional();
const tokens = z.object({
  inputTokens: count,
  outputTokens: count,
  cachedInputTokens: count,
  cacheWriteInputTokens: count,
  reasoningOutputTokens: count,
});
export type Tokens = z.infer<typeof tokens>;
export const responseReport = z.object({ usage: tokens });
export const usageReport = z.object({ tokenUsage: z.object({ total: tokens, last: tokens }) });

const limitWindow = z.object({ usedPercent: z.number(), resetsAt: z.number().nullish() }).nullish();
export const limitsReport = z.object({ rateLimits: z.object({ primary: limitWindow, secondary: limitWindow }) });

export const commandRequest = z.object({
  itemId: text,
  kind: maybeText,
  command: maybeText,
  cwd: maybeText,
  reason: maybeText,
  networkApprovalContext: z.object({ host: text, protocol: maybeText }).nullish(),
  additionalPermissions: z.unknown().optional(),
});
export const editRequest = z.object({ itemId: text, reason: maybeText, grantRoot: maybeText });

/** Codex asks whether an MCP tool may run in the form of an elicitation. */
export const toolRequest = z.object({
  serverName: text,
  message: text,
  _meta: z.object({
    codex_approval_kind: z.literal("mcp_tool_call"),
    tool_name: maybeText,
    tool_params: z.unknown().optional(),
  }),
});

export const hostToolRequest = z.object({ callId: text, tool: text, arguments: z.unknown() });
export type HostToolRequest = z.infer<typeof hostToolRequest>;

const userQuestion = z.object({
  id: text,
  question: text,
  isSecret: z.boolean().optional(),
  options: z.array(z.object({ label: text, description: text.optional() })).nullish(),
});
export type UserQuestion = z.infer<typeof userQuestion>;
export const userInputRequest = z.object({ questions: z.array(userQuestion) });

/** An MCP server's form. An approval in that guise is no question: whoever answers those must not grant anything. */
export const formRequest = z.object({
  serverName: text,
  mode: z.literal("form"),
  message: text,
  requestedSchema: z.unknown(),
  _meta: z.object({ codex_approval_kind: z.never().optional() }).nullish(),
});

import { DroverError } from "@drover/core";
import { z } from "zod";

// Each schema is strict only about the fields that the driver acts on. The rest may come and go.

/** A field that only adds detail: in a form that we do not know, it counts as absent. */
const detail = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);
const text = detail(z.string());
const count = detail(z.number());
const epochSeconds = detail(z.number().min(0).max(1e11));

/** One line from Claude Code, or any object in it, before it is checked. */
export type Frame = Readonly<Record<string, unknown>>;

/** Narrows without zod, for the stream events that make up nearly all lines. */
export function isFrame(value: unknown): value is Frame {
  return typeof value === "object" && value !== null;
}

/** Checks a message that the driver must act on. Throws `protocol`. */
export function decode<Schema extends z.ZodType>(schema: Schema, value: unknown, name: string): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const fields = parsed.error.issues.map((issue) => issue.path.join(".")).join(", ");
  const remedy = "Check that Claude Code and Drover are both up to date.";
  throw new DroverError("protocol", `Claude Code sent a malformed ${name} message (${fields}). ${remedy}`);
}

/** A list of content blocks, of which only the known kinds are kept. */
function blocksOf<Schema extends z.ZodType>(block: Schema) {
  // Not `transform`: it puts a closure over its input in V8's old heap, where a flood's text would then pile up.
  const known = z.array(detail(block)).overwrite((blocks) => blocks.filter((each) => each !== undefined));
  return known.pipe(z.custom<z.output<Schema>[]>());
}

const textBlock = z.object({ type: z.literal("text"), text: z.string() });

/** The text of content that is either a string or a list of blocks. */
export const contentText = z.union([
  z.string(),
  blocksOf(textBlock).transform((blocks) => blocks.map((block) => block.text).join("\n")),
]);

const callUsage = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
});
export const callUsageSchema = detail(callUsage);
export type CallUsage = z.output<typeof callUsage>;

const toolInput = z.record(z.string(), z.unknown());

export const assistantSchema = z.object({
  message: z.object({
    id: z.string(),
    model: text,
    usage: callUsageSchema,
    content: blocksOf(
      z.discriminatedUnion("type", [
        textBlock,
        z.object({ type: z.literal("thinking"), thinking: z.string() }),
        z.object({ type: z.literal("tool_use"), id: z.string(), name: z.string(), input: toolInput.catch({}) }),
      ]),
    ),
  }),
  error: text,
  aborted: detail(z.boolean()),
});
export type Assistant = z.output<typeof assistantSchema>;

const toolResult = z.object({
  type: z.literal("tool_result"),
  tool_use_id: z.string(),
  content: detail(contentText),
  is_error: detail(z.boolean()),
});

export const userSchema = z.object({
  message: z.object({ content: blocksOf(toolResult).catch([]) }),
  tool_use_result: z.unknown().optional(),
  tool_result_meta: detail(z.array(z.object({ id: z.string(), non_execution_kind: text }))),
});
export type User = z.output<typeof userSchema>;

export const editResultSchema = z.object({
  type: text,
  content: text,
  structuredPatch: detail(
    z.array(
      z.object({
        oldStart: z.number(),
        oldLines: z.number(),
        newStart: z.number(),
        newLines: z.number(),
        lines: z.array(z.string()),
      }),
    ),
  ),
});

const modelUsage = z.object({
  inputTokens: count,
  outputTokens: count,
  cacheReadInputTokens: count,
  cacheCreationInputTokens: count,
  thinkingTokens: count,
  costUSD: count,
  costBasis: text,
});

export const resultSchema = z.object({
  subtype: z.string(),
  is_error: z.boolean(),
  result: text,
  structured_output: z.unknown().optional(),
  errors: detail(z.array(z.string())),
  terminal_reason: z.string().nullish(),
  local_command: text,
  api_error_status: count,
  startup_failure_reason: text,
  user_message_uuids: z.array(z.string()).optional(),
  origin: z.object({ kind: z.string() }).nullish(),
  model_usage_since_last_result: detail(z.record(z.string(), modelUsage)),
});
export type Result = z.output<typeof resultSchema>;

export const retrySchema = z.object({
  attempt: count,
  max_retries: count,
  retry_delay_ms: count,
  error_status: count,
  error: text,
  usage_limit: detail(z.object({ resets_at: epochSeconds })),
});
export type Retry = z.output<typeof retrySchema>;

export const rateLimitSchema = detail(z.object({ status: text, resetsAt: epochSeconds }));

export const controlRequestSchema = z.object({
  request_id: z.union([z.string(), z.number()]),
  request: z.looseObject({ subtype: z.string() }),
});

export const permissionSchema = z.object({
  tool_name: z.string(),
  input: toolInput,
  tool_use_id: text,
  decision_reason_type: text,
});
export type Permission = z.output<typeof permissionSchema>;

export const controlResponseSchema = z.object({
  response: z.object({ subtype: z.string(), request_id: z.unknown(), response: z.unknown().optional(), error: text }),
});

export const initializedSchema = z.object({
  pid: count,
  current_permission_mode: text,
  sandbox_enabled: detail(z.boolean()),
  settings_applied: detail(z.boolean()),
});

export const mcpStatusSchema = z.object({
  mcpServers: z.array(z.object({ name: z.string(), status: z.string(), error: text })),
});

export const mcpRequestSchema = z.object({
  message: z.object({
    id: z.union([z.string(), z.number()]).optional(),
    method: z.string(),
    params: toolInput.optional(),
  }),
});
export type McpMessage = z.output<typeof mcpRequestSchema>["message"];

export const toolCallSchema = z.object({
  name: z.string(),
  arguments: z.unknown().optional(),
  _meta: detail(z.object({ "claudecode/toolUseId": text })),
});

export const questionsSchema = z.object({
  questions: z.array(
    z.object({
      question: z.string(),
      options: detail(z.array(z.object({ label: z.string(), description: text }))),
      multiSelect: detail(z.boolean()),
    }),
  ),
});

export const elicitationSchema = z.object({
  mcp_server_name: z.string(),
  message: z.string(),
  mode: z.literal("form").optional(),
  requested_schema: z.unknown(),
});

import type { Usage } from "@drover/core";
import { parseObject } from "@drover/process";
import { z } from "zod";

/** The version of the wire. A program that speaks another is run all the same. */
export const protocolVersion = "0.4";

/** One line of a program's output, by the protocol's own names. */
export type WireEvent = Readonly<
  | { kind: "partial"; value: string; role?: string; session_id?: string }
  | { kind: "result" | "error"; value: string; session_id?: string; usage?: WireUsage }
  /** `value` is the whole object, which may still be no valid request. */
  | { kind: "permission_request"; value: Readonly<Record<string, unknown>>; session_id?: string }
  /** `value` is the line. */
  | { kind: "malformed"; value: string }
>;

// Most lines are a short partial with no escape, as JavaScript or Python prints it. Matching is cheaper than parsing.
// oxlint-disable-next-line no-control-regex -- JSON forbids exactly these in a string.
const plainPartial = /^\{"type": ?"partial", ?"text": ?"([^"\\\u0000-\u001f]*)"\}$/;
const longestPlain = 1000;

/** Says what one line of a program's output is. It never throws: a field of the wrong type counts as absent. */
export function classifyLine(line: string): WireEvent {
  const plain = line.length <= longestPlain ? plainPartial.exec(line) : null;
  if (plain) return { kind: "partial", value: plain[1]! };
  const fields = parseObject(line) ?? {};
  const { type: kind, role, session_id } = fields;
  const session = typeof session_id === "string" && session_id !== "" && { session_id };
  if (kind === "permission_request") return { kind, value: fields, ...session };
  const said = kind === "error" ? fields.message : fields.text;
  const value = typeof said === "string" ? said : "";
  if (kind === "partial") return { kind, value, ...(typeof role === "string" && { role }), ...session };
  if (kind !== "result" && kind !== "error") return { kind: "malformed", value: line };
  const usage = usageSchema.parse(fields.usage);
  return { kind, value, ...session, ...(usage && { usage }) };
}

/** Whether the wire allows `id` as a session id. Programs name files after it, so it cannot be a path. */
export function isSessionId(id: string): boolean {
  // oxlint-disable-next-line no-control-regex -- The protocol forbids exactly these.
  return /^(?!\.\.?$)[^/\\\u0000-\u001f]+$/.test(id);
}

/** A count that a program reports. Anything else is absent. */
export const figure = z.number().nonnegative().optional().catch(undefined);

/** Reads `usage`. Keys beyond the protocol's are kept. */
export const usageSchema = z
  .looseObject({
    input_tokens: figure,
    output_tokens: figure,
    total_tokens: figure,
    cache_read_input_tokens: figure,
    cache_creation_input_tokens: figure,
    reasoning_tokens: figure,
    duration_ms: figure,
    cost_usd: figure,
  })
  .optional()
  .catch(undefined);

/** What a turn used. `input_tokens` includes cache reads and writes, and `output_tokens` includes reasoning. */
export type WireUsage = NonNullable<z.output<typeof usageSchema>>;

/** The same figures by Drover's names. */
export function toUsage(usage: WireUsage): Usage {
  return {
    inputTokens: usage.input_tokens,
    outputTokens: usage.output_tokens,
    cacheReadTokens: usage.cache_read_input_tokens,
    cacheWriteTokens: usage.cache_creation_input_tokens,
    reasoningTokens: usage.reasoning_tokens,
    costUsd: usage.cost_usd,
  };
}

/** Checks an attachment. */
export const attachmentSchema = z.looseObject({
  kind: z.string().min(1),
  url: z.string().min(1),
  filename: z.string().optional(),
  mime_type: z.string().optional(),
  size: z.number().nonnegative().optional(),
});

/** A file or image that comes with a message. */
export type Attachment = z.output<typeof attachmentSchema>;

/** Checks an id that can be answered. */
export const requestIdSchema = z.string().regex(/^[^\s\p{Cc}]+$/u);

/** Checks a `permission_request`. */
export const requestSchema = z.object({
  request_id: requestIdSchema,
  tool_name: z.string().min(1),
  input: z.record(z.string(), z.unknown()),
  description: z.string().optional().catch(undefined),
  tool_use_id: z.string().optional().catch(undefined),
  session_id: z.string().optional().catch(undefined),
});

/** A program's request to use a tool. */
export type PermissionRequest = z.output<typeof requestSchema>;

/** Checks an answer to a request. */
export const responseSchema = z.object({
  behavior: z.enum(["allow", "deny"]),
  updated_input: z.record(z.string(), z.unknown()).optional(),
  message: z.string().optional(),
});

/** The answer to a request. `updated_input` replaces the tool's input, and `message` explains a denial. */
export type PermissionResponse = z.output<typeof responseSchema>;

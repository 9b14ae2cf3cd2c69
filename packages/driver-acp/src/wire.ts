import { DroverError } from "@drover/core";
import { z } from "zod";
import type { Fields } from "./preset.ts";

/** Whether `value` is a JSON object. */
export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value at `path` inside nested objects, if all of it is there. */
export function dig(value: unknown, ...path: string[]): unknown {
  return path.reduce((inner, key) => (isFields(inner) ? inner[key] : undefined), value);
}

/** The string at `path`, if it is one. */
export function textAt(value: unknown, ...path: string[]): string | undefined {
  const found = dig(value, ...path);
  return typeof found === "string" ? found : undefined;
}

/** `value` if it is a list, and otherwise an empty one. */
export function listOf(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

/** Checks something that the driver acts on, and throws `protocol`. */
export function read<Schema extends z.ZodType>(schema: Schema, value: unknown, what: string): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path, message }) => `${path.join(".") || "it"}: ${message}`);
  throw new DroverError("protocol", `The agent's ${what} is not valid ACP (${faults.join("; ")}).`);
}

/** A field that may be missing, null or of a shape from a later version. */
const lenient = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);

/** A list without the entries that do not fit. */
const some = <Schema extends z.ZodType>(schema: Schema) =>
  z.array(lenient(schema)).transform((entries) => entries.filter((entry) => entry !== undefined));

/** The answer to `initialize`. */
export const greeting = z.object({
  protocolVersion: z.number(),
  agentCapabilities: z.unknown().optional(),
  authMethods: some(z.object({ id: z.string(), type: lenient(z.string()) })).catch([]),
  agentInfo: lenient(z.object({ version: z.string() })),
  _meta: z.unknown().optional(),
});
export type Greeting = z.output<typeof greeting>;

/** Whether the agent advertises a capability, which is either `true` or an object. */
export function offers({ agentCapabilities }: Greeting, ...path: string[]): boolean {
  return Boolean(dig(agentCapabilities, ...path));
}

const choice = z.object({ value: z.string() });
const configOption = z.object({
  id: z.string(),
  category: lenient(z.string()),
  currentValue: z.string(),
  options: some(z.union([choice, z.object({ options: some(choice) })])).transform((entries) =>
    entries.flatMap((entry) => ("value" in entry ? [entry] : entry.options)).map(({ value }) => value),
  ),
});
export type ConfigOption = z.output<typeof configOption>;

/** What an answer or an update says about the session. `models` is from before config options existed. */
export const sessionReport = z
  .object({
    sessionId: lenient(z.string().min(1)),
    modes: lenient(z.object({ currentModeId: z.string(), availableModes: some(z.object({ id: z.string() })) })),
    models: lenient(z.object({ availableModels: some(z.object({ modelId: z.string() })) })),
    configOptions: lenient(some(configOption)),
  })
  .catch({});
export type SessionReport = z.output<typeof sessionReport>;

/** The params of `session/request_permission`. */
export const permissionRequest = z.object({
  sessionId: z.string(),
  toolCall: z.looseObject({ toolCallId: z.string() }),
  options: some(z.object({ optionId: z.string(), name: z.string().catch(""), kind: z.string() })),
});
export type PermissionRequest = z.output<typeof permissionRequest>;

/** The entries of a plan. */
export const planEntries = lenient(
  some(z.object({ content: z.string(), status: z.enum(["pending", "in_progress", "completed"]).catch("pending") })),
);

const count = lenient(z.number().nonnegative());

/** The `usage` on the answer to a prompt. */
export const tokenReport = lenient(
  z.object({
    totalTokens: count,
    inputTokens: count,
    outputTokens: count,
    thoughtTokens: count,
    cachedReadTokens: count,
    cachedWriteTokens: count,
  }),
);

/** A JSON-RPC error. */
export const refusal = z.object({ code: z.number(), message: z.string(), data: z.unknown().optional() });

/** A content block as text. Events carry no media, so those leave a mark in their place. */
export function textOf(block: unknown): string | undefined {
  if (!isFields(block)) return undefined;
  if (block.type === "text") return typeof block.text === "string" ? block.text : undefined;
  if (block.type === "image" || block.type === "audio") return `[${block.type}]`;
  return textAt(block, "resource", "text") ?? textAt(block, "resource", "uri") ?? textAt(block, "uri");
}

import { callback, parseOptions, type ToolSpec } from "@drover/core";
import { z } from "zod";
import type { Session } from "../api/session.ts";
import { toJsonSchema, zodSchema } from "./json-schema.ts";

/** What `tool` takes. */
export interface ToolDefinition<Input extends z.ZodType = z.ZodType> {
  /** Tells the model what it does, and when to use it. */
  readonly description: string;
  /** A zod object. A call that does not fit goes back to the model as an error, and `run` is not called. */
  readonly input: Input;
  /** Makes each call an approval request, at any access. Default: a session that lists the tool may call it. */
  readonly ask?: boolean;
  /** Returns text, or anything that can be JSON. What it throws goes to the model, as a tool error. */
  run(input: z.output<Input>, context: ToolContext): unknown;
}

/** Tells a tool who is calling. */
export interface ToolContext {
  readonly session: Session;
  readonly sessionId: string;
  /** Absent for background work between turns. */
  readonly turnId?: string;
  /** The agent's id for this call or, where it gives none, one of ours. */
  readonly callId: string;
  /** Aborts when the result is no longer wanted. */
  readonly signal: AbortSignal;
}

/** A function of the host's that agents can call. */
export interface Tool extends ToolDefinition, Pick<ToolSpec, "inputSchema"> {}

const definitionSchema = z.strictObject({
  description: z.string().min(1),
  input: zodSchema.refine(
    (schema) => toJsonSchema(schema, "The tool's input").type === "object",
    "expected z.object()",
  ),
  ask: z.boolean().optional(),
  run: callback<ToolDefinition["run"]>(),
});

/** Defines a host tool, with `run`'s argument typed from `input`. */
export function tool<Input extends z.ZodType>(definition: ToolDefinition<Input>): Tool {
  const checked = parseOptions(definitionSchema, definition, "tool()");
  return { ...checked, inputSchema: toJsonSchema(checked.input, "The tool's input") };
}

/** Checks a host's `tools`. Agents add a prefix to a name, and providers allow 64 characters in all. */
export const toolsSchema = z.record(
  z.string().regex(/^[A-Za-z][\w-]{0,39}$/),
  z.custom<Tool>(
    (value) => typeof value === "object" && value !== null && "inputSchema" in value,
    "expected tool({ … })",
  ),
  { error: (issue) => (issue.code === "invalid_key" ? "a name has up to 40 letters, digits, _ and -" : undefined) },
);

import { type JsonSchema, messageOf, type Outcome, truncate, type TurnResult } from "@drover/core";
import { z } from "zod";
import { type Attempt, words } from "./attempt.ts";

/** How often the agent is asked to mend an answer that does not fit. */
const maxRepairs = 2;

/** Has the answer checked here, whatever the agent promises, and mended a bounded number of times. */
export function withOutput(
  attempt: Attempt,
  schema: JsonSchema,
  validator: z.ZodType = z.fromJSONSchema(schema),
): Attempt {
  return async ({ input }, context) => {
    for (let repairs = 0; ; repairs++) {
      const outcome = await attempt({ input, schema }, context);
      if (outcome.status !== "completed") return outcome;
      const { output, fault } = await check(outcome, validator);
      if (fault === undefined) return { status: "completed", text: outcome.text || JSON.stringify(output), output };
      if (repairs === maxRepairs) return { status: "failed", error: invalid(fault) };

      context.emit({
        type: "notice",
        level: "info",
        message: `The answer does not fit, so a repair is asked for.\n${fault}`,
      });
      input = [words(`Your answer could not be used:\n${fault}\n\nGive the corrected answer. Do not redo any work.`)];
    }
  };
}

/** Tells an agent that has no mechanism of its own what to answer. */
export function describeShape(schema: JsonSchema): string {
  return `\n\nYour final message must be only a JSON value that fits this JSON Schema:\n${JSON.stringify(schema)}`;
}

/** A stored result holds the model's JSON. This gives it the caller's type, with defaults and transforms applied. */
export async function typed<Output>(result: TurnResult, schema: z.ZodType<Output>): Promise<TurnResult<Output>> {
  const { output, ...rest } = result;
  if (result.status !== "completed") return rest;
  const { data, fault } = await parse(schema, output);
  return fault === undefined ? { ...rest, output: data } : { ...rest, status: "failed", error: invalid(fault) };
}

async function check(
  outcome: Extract<Outcome, { status: "completed" }>,
  validator: z.ZodType,
): Promise<{ output?: unknown; fault?: string }> {
  const output = outcome.output === undefined ? jsonIn(outcome.text) : outcome.output;
  return output === undefined
    ? { fault: "It is not JSON." }
    : { output, fault: (await parse(validator, output)).fault };
}

/** A refinement or a transform that throws has refused the value. */
async function parse<Output>(schema: z.ZodType<Output>, value: unknown): Promise<{ data?: Output; fault?: string }> {
  try {
    const { data, error } = await schema.safeParseAsync(value);
    return { data, fault: error && truncate(z.prettifyError(error), 2000) };
  } catch (error) {
    return { fault: truncate(messageOf(error), 2000) };
  }
}

/** Models tend to wrap JSON in a code fence, or in a sentence. Only the outermost value counts, never a part of it. */
function jsonIn(text: string): unknown {
  const fenced = text.split(/^```\w*\s*$/m).at(-2) ?? "";
  const between = (open: string, close: string): string => text.slice(text.indexOf(open), text.lastIndexOf(close) + 1);
  const inline = [between("{", "}"), between("[", "]")].sort((first, second) => second.length - first.length);
  for (const candidate of [text, fenced, ...inline]) {
    try {
      return JSON.parse(candidate);
    } catch {
      continue;
    }
  }
  return undefined;
}

const invalid = (fault: string) =>
  ({ code: "invalid_output", message: `The agent's answer does not fit the output schema.\n${fault}` }) as const;

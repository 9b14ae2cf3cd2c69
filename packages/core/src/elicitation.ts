import type { Listener } from "./driver.ts";
import { z } from "zod";

const fieldSchema = z.object({
  type: z.enum(["string", "boolean", "number", "integer"]),
  title: z.string().nullish(),
  description: z.string().nullish(),
  enum: z.array(z.string()).nullish(),
  oneOf: z.array(z.object({ const: z.string() })).nullish(),
});
const formSchema = z.object({ properties: z.record(z.string(), fieldSchema), required: z.array(z.string()).nullish() });
const declined = { action: "decline" };

/** An MCP server's request for input. */
export interface Elicitation {
  readonly server: string;
  readonly message: string;
  readonly schema: unknown;
}

/** Puts a form to the user, one question for each field, and gives the MCP result. Any other request is declined. */
export async function elicit(
  { server, message, schema }: Elicitation,
  { question }: Listener,
  withdrawn: AbortSignal,
): Promise<Record<string, unknown>> {
  const form = formSchema.safeParse(schema).data;
  if (!form || !question) return declined;
  const fields = Object.entries(form.properties);
  const ask = async (detail: string, labels?: readonly string[]): Promise<string | undefined> => {
    const text = `The MCP server "${server}" asks: ${message}${detail}`;
    const options = labels?.map((label) => ({ label }));
    const answer = withdrawn.aborted ? undefined : await question({ text, ...(options && { options }) }, withdrawn);
    return typeof answer === "string" ? answer : answer?.[0];
  };
  if (fields.length === 0)
    return (await ask("", ["Yes", "No"])) === "Yes" ? { action: "accept", content: {} } : declined;

  const content = new Map<string, unknown>();
  for (const [name, field] of fields) {
    const choices = field.type === "boolean" ? ["Yes", "No"] : (field.enum ?? field.oneOf?.map((one) => one.const));
    const answer = await ask(`\n${field.description ?? field.title ?? name}`, choices);
    const value = answer === undefined || choices?.includes(answer) === false ? undefined : valueOf(answer, field.type);
    if (value !== undefined) content.set(name, value);
    else if (form.required?.includes(name)) return declined;
  }
  return content.size > 0 ? { action: "accept", content: Object.fromEntries(content) } : declined;
}

function valueOf(answer: string, type: z.output<typeof fieldSchema>["type"]): unknown {
  if (type === "string") return answer;
  if (type === "boolean") return answer === "Yes";
  return answer.trim() === "" ? undefined : (type === "integer" ? z.int() : z.number()).safeParse(Number(answer)).data;
}

import type { CreateElicitationResponse, ElicitationContentValue } from "@agentclientprotocol/sdk";
import type { Action, Answer, Question } from "@drover/core";
import { z } from "zod";
import type { PermissionRequest } from "./wire.ts";

/** Puts one question to the user. Undefined declines it. */
export type Ask = (question: Omit<Question, "id">) => Promise<Answer | undefined>;

const text = z.string().nullish();
const choices = z.array(z.object({ const: z.string(), title: z.string(), description: text })).nullish();
const listed = z.object({ enum: z.array(z.string()).nullish(), oneOf: choices, anyOf: choices });
const field = listed.extend({ type: z.string(), title: text, description: text, items: listed.optional() });
type Field = z.output<typeof field>;

const form = z.object({
  mode: z.literal("form"),
  message: z.string(),
  requestedSchema: z.object({
    properties: z.record(z.string(), field).default({}),
    required: z.array(z.string()).nullish(),
  }),
});

const yesOrNo = [
  { const: "true", title: "Yes" },
  { const: "false", title: "No" },
];

/** Answers `elicitation/create` with a question for each field. It declines a form that the answers do not fill. */
export async function fillForm(params: unknown, ask: Ask): Promise<CreateElicitationResponse> {
  const declined = { action: "decline" } as const;
  const request = form.safeParse(params).data;
  if (!request) return declined;
  const { properties, required } = request.requestedSchema;
  const fields = Object.entries(properties);
  if (fields.length === 0) {
    const agrees = await askFor({ type: "boolean" }, request.message, ask);
    return agrees === true ? { action: "accept", content: {} } : declined;
  }
  const filled: [string, ElicitationContentValue][] = [];
  for (const [name, wanted] of fields) {
    const label = wanted.description ?? wanted.title ?? (fields.length > 1 ? name : request.message);
    const value = await askFor(wanted, [...new Set([request.message, label])].join("\n"), ask);
    if (value !== undefined) filled.push([name, value]);
    else if (required?.includes(name)) return declined;
  }
  return filled.length > 0 ? { action: "accept", content: Object.fromEntries(filled) } : declined;
}

/**
 * The answers on offer, if a permission request is really a question. Anything that may be an action is not one: an
 * answer would grant it without the host's approval.
 */
export function answersIn({ options }: PermissionRequest, action: Action, kind: unknown): PermissionRequest["options"] {
  const answers = options.filter((option) => option.kind === "allow_once");
  const grants = options.some(
    (option) => option.kind === "allow_always" || /^(allow|approve|always|proceed)\b/i.test(option.name),
  );
  const isIdle = action.kind === "other" && (kind === undefined || kind === "other" || kind === "think");
  return isIdle && !grants && answers.length > 1 ? answers : [];
}

/** Gives undefined for a declined question, and for an answer that the field cannot hold. */
async function askFor(wanted: Field, question: string, ask: Ask): Promise<ElicitationContentValue | undefined> {
  const { type, items = wanted } = wanted;
  const offered: NonNullable<z.output<typeof choices>> | undefined =
    type === "boolean"
      ? yesOrNo
      : (items.oneOf ?? items.anyOf ?? items.enum?.map((value) => ({ const: value, title: value })));
  const options = offered?.map(({ title, description }) => ({ label: title, ...(description && { description }) }));
  const answer = await ask({
    text: question,
    ...(options && { options }),
    ...(type === "array" && { multiple: true }),
  });
  if (answer === undefined) return undefined;

  const said = [answer].flat();
  const values = offered ? said.flatMap((one) => offered.find(({ title }) => title === one)?.const ?? []) : said;
  if (values.length < said.length) return undefined;
  if (type === "array") return values;
  const [value] = values;
  if (value === undefined || values.length > 1) return undefined;
  if (type === "string") return value;
  if (type === "boolean") return value === "true";
  const number = value.trim() === "" ? NaN : Number(value);
  const fits = type === "integer" ? Number.isSafeInteger(number) : type === "number" && Number.isFinite(number);
  return fits ? number : undefined;
}

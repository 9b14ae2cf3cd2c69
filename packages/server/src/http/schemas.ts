import { accessLevels, limitsSchema } from "@drover/core";
import { z } from "zod";
import { outputSchema } from "./output-schema.ts";

// Every object is strict and lists what a request may name, so an option that the library gains stays out of reach.

const name = z.string().min(1).max(200);
const path = z.string().min(1).max(4096);
const word = name.regex(/^[^-\p{Cc}]\P{Cc}*$/u, 'expected a name that does not start with "-"');
const id = name.refine((text) => text !== "." && text !== "..", "a URL cannot hold this id");
const price = z.number().nonnegative();
const prices = z.strictObject({
  input: price,
  output: price,
  cacheRead: price.optional(),
  cacheWrite: price.optional(),
});
const digits = z.string().regex(/^\d{1,15}$/, "expected a whole number");

const part = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("text"), text: z.string() }),
  z.strictObject({ type: z.literal("image"), mediaType: name, data: z.string().describe("Base64.") }),
  z.strictObject({ type: z.literal("file"), name: path, mediaType: name, data: z.string().describe("Base64.") }),
]);
const input = z.union(
  [z.string(), z.array(part).max(1000)],
  "expected a text, or a list of text, image and file parts",
);

/** A session's state in a word. */
export const status = z.enum(["idle", "running", "waiting", "closed"]);

export const openBody = z
  .strictObject({
    id,
    driver: name,
    cwd: path,
    access: z.enum(accessLevels),
    model: word,
    effort: word,
    instructions: z.string(),
    extraDirs: z.array(path).max(64),
    tools: z.array(name).max(256),
    fallback: z.array(name).max(16),
    limits: limitsSchema,
    prices: z.record(name, prices),
    keepAlive: z.union([z.boolean(), z.number().nonnegative()], "expected true, false or milliseconds"),
    exclusive: z.boolean(),
    portable: z.boolean(),
  })
  .partial();

/** What a request may say about a session that it opens or forks. */
export type OpenBody = z.output<typeof openBody>;

export const sendBody = z.strictObject({
  id: id.optional(),
  input,
  limits: limitsSchema.optional(),
  outputSchema: outputSchema.optional(),
  diff: z.boolean().optional(),
});

export const steerBody = z.strictObject({ input });
export const handoffBody = z.strictObject({ driver: name });
export const decideBody = z.strictObject({ decision: z.enum(["allow", "deny"]) });
export const answerBody = z.strictObject({
  answer: z.union([z.string(), z.array(z.string())], "expected a text, or a list of them").optional(),
});

export const listQuery = z
  .strictObject({
    status: z
      .string()
      .transform((text) => text.split(","))
      .pipe(z.array(status))
      .describe("Any of idle, running, waiting and closed, with commas between."),
    driver: name,
    cwd: path,
    updatedBefore: z.string(),
    updatedAfter: z.string(),
    limit: digits.transform(Number).pipe(z.int().min(1).max(1000)),
    cursor: z.string(),
  })
  .partial();

/** An event's number, as text. */
export const seq = digits.transform(Number);

export const eventsQuery = z.strictObject({
  after: seq.optional(),
  follow: z.enum(["true", "false", "always"]).optional(),
});

export const waitQuery = z.strictObject({
  waitMs: digits
    .transform((text) => Math.min(Number(text), 30_000))
    .optional()
    .describe("How long to wait for the result. More than 30000 counts as 30000."),
});

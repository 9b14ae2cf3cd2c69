import { messageOf } from "@drover/core";
import { z } from "zod";

const maxValues = 2000;
const maxDepth = 32;

/** With these, a short schema can take exponential time to check an answer. */
const unbounded = new Set(["pattern", "patternProperties", "$ref", "$dynamicRef"]);

/** Checks a client's JSON Schema, and turns it into a validator that takes bounded time. */
export const outputSchema = z
  .record(z.string(), z.unknown())
  .transform((schema, context) => {
    try {
      assertBounded(schema);
      return z.fromJSONSchema(schema);
    } catch (error) {
      context.addIssue(messageOf(error));
      return z.NEVER;
    }
  })
  .describe(`A JSON Schema of at most ${maxValues} values and ${maxDepth} levels, without patterns or references.`);

function assertBounded(schema: object): void {
  let values = 0;
  // The keys of `properties` are the caller's own names, and not keywords.
  const visit = (value: unknown, depth: number, holdsNames: boolean): void => {
    if (++values > maxValues) throw new Error(`it has more than ${maxValues} values`);
    if (depth > maxDepth) throw new Error(`it is more than ${maxDepth} levels deep`);
    if (typeof value !== "object" || value === null) return;
    for (const [key, inner] of Object.entries(value)) {
      const keyword = holdsNames ? "" : key;
      if (unbounded.has(keyword)) throw new Error(`"${key}" is not accepted over HTTP`);
      // Each entry of the list converts the schema's children again.
      if (keyword === "type" && Array.isArray(inner) && new Set(inner).size < inner.length) {
        throw new Error('"type" names a type twice');
      }
      visit(inner, depth + 1, keyword === "properties");
    }
  };
  visit(schema, 0, false);
}

import { DroverError, type JsonSchema } from "@drover/core";
import { z } from "zod";

const subschema: z.ZodType = z.lazy(() => z.union([z.boolean(), keywords]));
const list = z.array(subschema);
const table = z.record(z.string(), subschema);
const each = (schema: z.ZodType, names: string[]) => Object.fromEntries(names.map((name) => [name, schema]));

/** Claude Code compiles a schema as strict draft 7. If that fails, it runs without the schema and does not say so. */
const keywords = z
  .strictObject({
    ...each(z.string(), ["title", "description", "format", "$ref", "$comment", "contentEncoding", "contentMediaType"]),
    ...each(z.number(), ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"]),
    ...each(z.int(), ["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"]),
    ...each(z.boolean(), ["uniqueItems", "readOnly", "deprecated"]),
    ...each(z.unknown(), ["type", "const", "enum", "default", "examples", "required"]),
    ...each(subschema, ["items", "additionalProperties", "propertyNames", "not"]),
    ...each(list, ["anyOf", "oneOf", "allOf"]),
    ...each(table, ["properties", "$defs", "definitions"]),
    pattern: z.string().refine(isPattern),
  })
  .partial();

/** A schema as Claude Code takes it. Throws `unsupported` for one that it would drop, or that the API would refuse. */
export function toOutputSchema({ $schema: _dialect, ...schema }: JsonSchema): JsonSchema {
  // It becomes the input of a tool.
  if (schema.type !== "object" || ["anyOf", "oneOf", "allOf"].some((keyword) => keyword in schema)) {
    throw new DroverError("unsupported", "Claude Code takes only a schema with one object at its root.");
  }
  const { error } = keywords.safeParse(schema);
  if (!error) return schema;
  throw new DroverError("unsupported", `Claude Code takes only draft 7 of JSON Schema. ${z.prettifyError(error)}`);
}

function isPattern(source: string): boolean {
  try {
    return new RegExp(source, "u").unicode;
  } catch {
    return false;
  }
}

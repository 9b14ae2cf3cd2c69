import { DroverError, type JsonSchema } from "@drover/core";

/** A schema as Claude Code takes it. It becomes a tool's input, so the API's rules for one apply. */
export function toOutputSchema({ $schema: _dialect, ...schema }: JsonSchema): JsonSchema {
  if (schema.type === "object" && !["anyOf", "oneOf", "allOf"].some((keyword) => keyword in schema)) return schema;
  throw new DroverError("unsupported", "Claude Code takes only a schema with one object at its root.");
}

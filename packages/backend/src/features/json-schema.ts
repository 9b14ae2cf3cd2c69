import { DroverError, type JsonSchema, messageOf } from "@drover/core";
import { z } from "zod";

/** Checks that a value is a zod schema, also one from another copy of zod. */
export const zodSchema = z.custom<z.ZodType>((value) => value instanceof z.ZodType, "expected a zod schema");

/** What a model must write for `schema` to accept it. `what` names the schema in an error. */
export function toJsonSchema(schema: z.ZodType, what: string): JsonSchema {
  try {
    const { $schema: _, ...json } = z.toJSONSchema(schema, {
      io: "input",
      // zod would only strip other keys, but providers' strict modes need them ruled out.
      override: ({ jsonSchema }) => {
        if (jsonSchema.type === "object" && jsonSchema.properties) jsonSchema.additionalProperties ??= false;
      },
    });
    return json;
  } catch (error) {
    throw new DroverError("invalid_options", `${what} cannot be described to a model: ${messageOf(error)}.`);
  }
}

import type { Input, JsonSchema, Part } from "@drover/core";
import type { z } from "zod";
import { ClientError, reasonOf } from "./client-error.ts";

/** An input as JSON. The server checks it. */
export function encodeInput(input: Input): Input {
  if (!Array.isArray(input)) return input;
  return input.map((part: Part<string | Uint8Array>) =>
    "data" in part && part.data instanceof Uint8Array ? { ...part, data: toBase64(part.data) } : part,
  );
}

/** What a model must write for `schema` to accept it, in the strict form that the library also asks for. */
export function encodeSchema(schema: z.ZodType): JsonSchema {
  try {
    const { $schema: _, ...json } = schema.toJSONSchema({
      io: "input",
      override({ jsonSchema: node }) {
        // The server takes no patterns. They are checked here, when the result is read.
        delete node.pattern;
        if (node.type === "object" && node.properties) node.additionalProperties ??= false;
      },
    });
    return json;
  } catch (error) {
    throw new ClientError("invalid_options", `The output schema cannot be described to a model: ${reasonOf(error)}.`);
  }
}

/** A query string with its `?`. A list repeats its name. */
export function encodeQuery(values: object): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(values)) {
    for (const one of [value ?? []].flat()) query.append(name, one instanceof Date ? one.toISOString() : String(one));
  }
  return `?${query.toString()}`;
}

/** An id as one segment of a path. A URL would resolve dots, and so name something else. */
export function segment(id: string): string {
  if (/^\.{0,2}$/.test(id)) throw new ClientError("invalid_options", `"${id}" cannot be an id in a URL.`);
  return encodeURIComponent(id);
}

/** A random id. Browsers have `crypto.randomUUID` only on secure pages. */
export function newId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

function toBase64(bytes: Uint8Array): string {
  // A multiple of 3 needs no padding, and this one is within every engine's limit on arguments.
  const step = 3 * 4096;
  let text = "";
  for (let at = 0; at < bytes.length; at += step) text += btoa(String.fromCharCode(...bytes.subarray(at, at + step)));
  return text;
}

import { DroverError, type JsonSchema } from "@drover/core";
import { type Fields, isFields } from "./wire.ts";

const keywords = new Set(
  [
    ["type", "title", "description", "enum", "const", "anyOf", "$ref", "$defs", "definitions"],
    ["properties", "required", "additionalProperties", "items", "minItems", "maxItems"],
    ["pattern", "format", "minLength", "maxLength"],
    ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
  ].flat(),
);
const formats = new Set<unknown>([
  "date-time",
  "time",
  "date",
  "duration",
  "email",
  "hostname",
  "ipv4",
  "ipv6",
  "uuid",
]);

/**
 * A schema for OpenAI's strict mode, in which Codex sends it unchecked. An object that says nothing of other properties
 * is closed. Throws `unsupported` for what that mode cannot express.
 */
export function toOutputSchema({ $schema: _dialect, ...schema }: JsonSchema): JsonSchema {
  if (schema.type !== "object" || "anyOf" in schema) throw refusal("#", "is not one object");
  return strict(schema, "#");
}

function strict(node: unknown, path: string): Fields {
  if (!isFields(node) || !["type", "anyOf", "$ref"].some((key) => key in node)) throw refusal(path, "has no type");
  const stranger = Object.keys(node).find((key) => !keywords.has(key) || ("$ref" in node && key !== "$ref"));
  if (stranger !== undefined) throw refusal(path, `uses "${stranger}"`);
  if ("format" in node && !formats.has(node.format)) throw refusal(path, `has the format "${String(node.format)}"`);

  const result = { ...node };
  const types = [node.type].flat();
  if (types.includes("object")) {
    if (!isFields(node.properties) || node.additionalProperties) throw refusal(path, "allows any property");
    const required = new Set([node.required ?? []].flat());
    const optional = Object.keys(node.properties).find((name) => !required.has(name));
    if (optional !== undefined) throw refusal(`${path}/properties/${optional}`, "is optional");
    Object.assign(result, { required: [...required], additionalProperties: false });
  }
  if (types.includes("array")) result.items = strict(node.items, `${path}/items`);
  if (Array.isArray(node.anyOf)) result.anyOf = node.anyOf.map((option, at) => strict(option, `${path}/anyOf/${at}`));
  for (const key of ["properties", "$defs", "definitions"]) {
    const table = node[key];
    if (!isFields(table)) continue;
    const entries = Object.entries(table).map(([name, value]) => [name, strict(value, `${path}/${key}/${name}`)]);
    result[key] = Object.fromEntries(entries);
  }
  return result;
}

function refusal(path: string, fault: string): DroverError {
  return new DroverError("unsupported", `Codex's strict mode cannot take this schema: ${path} ${fault}.`);
}

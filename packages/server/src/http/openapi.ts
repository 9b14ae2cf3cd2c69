import { z } from "zod";
import { error } from "./replies.ts";
import type { Route } from "./route.ts";

/** Describes the routes in OpenAPI 3.1, from the schemas that check their requests. */
export function openApiDocument(routes: readonly Route[], basePath: string): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) {
    (paths[`/v1${route.path.replaceAll(/:(\w+)/g, "{$1}")}`] ??= {})[route.method] = operation(route);
  }
  return {
    openapi: "3.1.0",
    info: { title: "Drover", version: "1" },
    servers: [{ url: basePath || "/" }],
    security: [{ bearer: [] }],
    paths,
    components: {
      securitySchemes: { bearer: { type: "http", scheme: "bearer" } },
      responses: { error: { description: "Refused, or failed", content: json(error) } },
    },
  };
}

function operation({ name, method, path, summary, input, reply, status }: Route): object {
  const { properties = {} } = method === "get" && input ? jsonSchema(input) : {};
  const text = { type: "string" };
  const content = reply === "events" ? { "text/event-stream": { schema: text } } : reply && json(reply);
  return {
    operationId: name,
    summary,
    parameters: [
      ...Array.from(path.matchAll(/:(\w+)/g), ([, key]) => ({ name: key, in: "path", required: true, schema: text })),
      ...Object.entries(properties).map(([key, schema]) => ({ name: key, in: "query", schema })),
    ],
    requestBody: method === "post" && input ? { required: true, content: json(input) } : undefined,
    responses: {
      [status ?? (reply ? 200 : 204)]: { description: "Accepted", content },
      default: { $ref: "#/components/responses/error" },
    },
  };
}

function json(schema: z.ZodType): object {
  return { "application/json": { schema: jsonSchema(schema) } };
}

function jsonSchema(schema: z.ZodType): z.core.JSONSchema.JSONSchema {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, {
    io: "input",
    unrepresentable: "any",
    // The library also takes a `Date`, which in JSON is its text.
    override: ({ zodSchema, jsonSchema: described }) => {
      if (zodSchema instanceof z.ZodDate) Object.assign(described, { type: "string", format: "date-time" });
    },
  });
  return rest;
}

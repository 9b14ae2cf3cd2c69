import { setMaxListeners } from "node:events";
import type { Host } from "@drover/backend";
import { DroverError, onAbort, parseOptions } from "@drover/core";
import { type Context, Hono } from "hono";
import { z } from "zod";
import { Bounds, type Reached } from "./bounds.ts";
import { openApiDocument } from "./openapi.ts";
import { type HandlerOptions, handlerOptionsSchema, type HttpAction } from "./options.ts";
import { readInput } from "./read-input.ts";
import { Refusal, refuse, responseFor } from "./refusal.ts";
import { type Route, route } from "./route.ts";
import { sessionRoutes } from "./session-routes.ts";
import { withHeartbeats } from "./slow-reply.ts";
import { turnRoutes } from "./turn-routes.ts";

/** Answers one request. It never rejects. */
export type Handler = (request: Request) => Promise<Response>;

/** Puts a host's sessions under `/v1`, as a function that mounts in Hono, Next.js or Node. */
export function createHandler(host: Host, options: HandlerOptions): Handler {
  const config = parseOptions(handlerOptionsSchema, options, "createHandler()");
  const bounds = new Bounds(host, config);
  const startedAt = new Date().toISOString();
  // Every stream listens, which on the caller's own signal would set off Node's warning of a leak.
  const stop = new AbortController();
  const stopping = stop.signal;
  setMaxListeners(0, stopping);
  onAbort(config.signal, () => stop.abort());

  async function answer(operation: Route, context: Context): Promise<Response> {
    const request = context.req.raw;
    const param = (name: string): string => context.req.param(name)!;
    const may = async (action: HttpAction, sessionId?: string): Promise<boolean> => {
      const verdict: unknown = await config.authorize(request, { action, sessionId });
      return verdict === true;
    };
    const reach = async (): Promise<Reached> => {
      const found = await bounds.find(param("id"));
      if (typeof found === "object") return found;
      throw new Refusal("session_not_found", `There is no session "${param("id")}" here.`);
    };

    if (!(await may(operation.action, context.req.param("id")))) {
      return refuse("unauthorized", "The request's credentials are missing, or do not allow this.");
    }
    stopping.throwIfAborted();
    const input = await readInput(request, operation, config.maxBodyBytes);
    const call = { host, bounds, request, startedAt, stopping, param, may, reach };
    const replying = operation.run(call, input).then((value) => replyOf(operation, value));
    const takesHeartbeats =
      operation.reply !== "events" && request.headers.get("accept")?.includes("text/event-stream");
    return takesHeartbeats ? withHeartbeats(replying.catch(failed)) : replying;
  }

  function failed(error: unknown): Response {
    if (stopping.aborted) return refuse("stopping", "The server is stopping. Try again when it is back.");
    if (!(error instanceof Refusal || error instanceof DroverError)) config.onError?.(error);
    return responseFor(error);
  }

  const routes: readonly Route[] = [
    ...sessionRoutes,
    ...turnRoutes,
    route({
      name: "getOpenApi",
      method: "get",
      path: "/openapi.json",
      action: "config",
      summary: "This document",
      reply: z.looseObject({ openapi: z.string() }),
      run: async () => openApiDocument(routes, config.basePath),
    }),
  ];

  const app = new Hono();
  for (const each of routes) {
    app.on(each.method, `${config.basePath}/v1${each.path}`, (context) => answer(each, context).catch(failed));
  }
  app.notFound(({ req }) => refuse("not_found", `There is no ${req.method} ${req.path}. See /v1/openapi.json.`));
  return async (request) => app.fetch(request);
}

function replyOf(operation: Route, value: unknown): Response {
  if (value instanceof Response) return value;
  if (!operation.reply) return new Response(null, { status: 204 });
  return Response.json(value, { status: operation.status ?? 200, headers: { "cache-control": "no-store" } });
}

import type { Host } from "@drover/backend";
import type { z } from "zod";
import type { Bounds, Reached } from "./bounds.ts";
import type { HttpAction } from "./options.ts";

/** A request that is authorized. */
export interface Call {
  readonly host: Host;
  readonly bounds: Bounds;
  readonly request: Request;
  /** When the handler was created, as an ISO 8601 time. */
  readonly startedAt: string;
  /** Aborts when the server stops. */
  readonly stopping?: AbortSignal;
  /** A parameter of the route's path. */
  readonly param: (name: string) => string;
  /** Asks `authorize` about a session that is not the one in the path. */
  readonly may: (action: HttpAction, sessionId: string) => Promise<boolean>;
  /** The session in the path. One that is beyond the bounds is not found. */
  readonly reach: () => Promise<Reached>;
}

/** One operation. The handler and the OpenAPI document are both made from these. */
export interface Route<Input extends z.ZodObject = z.ZodObject> {
  readonly name: string;
  readonly method: "get" | "post";
  /** After `/v1`. */
  readonly path: string;
  readonly action: HttpAction;
  readonly summary: string;
  /** The query of a GET, or the body of a POST. */
  readonly input?: Input;
  /** Without it, the response is a 204. For `events`, `run` gives the response itself. */
  readonly reply?: z.ZodType | "events";
  readonly status?: 202;
  run(call: Call, input: z.output<Input>): Promise<unknown>;
}

/** Gives `run` the type of its route's input. */
export function route<Input extends z.ZodObject>(definition: Route<Input>): Route {
  return definition;
}

import { realpathSync, statSync } from "node:fs";
import { type Access, accessLevels, callback, messageOf } from "@drover/core";
import { z } from "zod";

/** What a request wants to do. `read` covers a session's state, log, history, approvals and questions. */
export type HttpAction =
  | "config"
  | "list"
  | "read"
  | "open"
  | "fork"
  | "send"
  | "steer"
  | "cancel"
  | "interrupt"
  | "decide"
  | "answer"
  | "handoff"
  | "release"
  | "close";

/** Says whether a request may go on. It can be asked several times about one request, and must not read its body. */
export type Authorize = (
  request: Request,
  intent: { readonly action: HttpAction; readonly sessionId?: string },
) => boolean | Promise<boolean>;

/** What `createHandler` takes. */
export interface HandlerOptions {
  /** Anything but `true` refuses the request. */
  readonly authorize: Authorize;
  /** The host's drivers that requests may use, and that `/v1/config` names. Default: all. */
  readonly drivers?: readonly string[];
  /** The folders in which sessions may work. The first is the default `cwd`. Default: the current folder. */
  readonly roots?: readonly string[];
  /** The highest access. Default: `workspace-write`. */
  readonly access?: Access;
  /** What comes before `/v1` in a request's path, such as `/api/agents`. */
  readonly basePath?: string;
  /** Default: 32 MiB. */
  readonly maxBodyBytes?: number;
  /** Abort it before `host.close()`. Event streams then stop without `end`, so clients wait for the next server. */
  readonly signal?: AbortSignal;
  /** Gets what a request failed with unexpectedly. The client is told no more than `internal`. */
  readonly onError?: (error: unknown) => void;
}

const root = z
  .string()
  .min(1)
  .transform((path, context) => {
    try {
      if (statSync(path).isDirectory()) return realpathSync.native(path);
      context.addIssue(`"${path}" is not a folder`);
    } catch (error) {
      context.addIssue(messageOf(error));
    }
    return z.NEVER;
  });

/** Checks `HandlerOptions`, fills in the defaults, and resolves the roots' links. */
export const handlerOptionsSchema = z.strictObject({
  authorize: callback<Authorize>(),
  drivers: z.array(z.string()).min(1).optional(),
  roots: z.array(root).min(1).prefault(["."]),
  access: z.enum(accessLevels).default("workspace-write"),
  basePath: z
    .string()
    .regex(/^(\/[\w.~-]+)*\/?$/, 'expected a path such as "/api/agents"')
    .transform((path) => path.replace(/\/$/, ""))
    .default(""),
  maxBodyBytes: z
    .int()
    .positive()
    .default(32 * 1024 * 1024),
  signal: z.instanceof(AbortSignal).optional(),
  onError: callback<(error: unknown) => void>().optional(),
});

/** `HandlerOptions`, checked. */
export type HandlerConfig = z.output<typeof handlerOptionsSchema>;

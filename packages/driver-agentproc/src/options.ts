import { callback, type DriverOptions, driverOptionsSchema } from "@drover/core";
import type { Exit } from "@drover/process";
import { z } from "zod";
import {
  isSessionId,
  type PermissionRequest,
  type PermissionResponse,
  type WireEvent,
  type WireUsage,
} from "./wire.ts";

/** What both `agentproc()` and `executor()` take. */
export interface OneShotOptions extends DriverOptions {
  /** The program's own id of a conversation, for sessions that have none to resume. */
  readonly sessionId?: string;
  readonly hooks?: TurnHooks;
}

/** Shows each turn in the protocol's own terms. Nothing here is redacted, and a throw fails the turn. */
export interface TurnHooks {
  readonly onStart?: (process: { readonly pid: number; readonly command: string }) => void;
  /** Gets every line of stdout. */
  readonly onLine?: (line: string) => void;
  /** Gets every line that is an event of the wire. An executor has none. */
  readonly onEvent?: (event: WireEvent, line: string) => void;
  /** Gets each partial that has text, until an error. */
  readonly onPartial?: (text: string, role?: string) => void;
  /** Gets the turn's first valid session id. */
  readonly onSession?: (id: string) => void;
  /** Gets the turn's first error event, whose message can be empty. */
  readonly onError?: (message: string) => void;
  readonly onStderr?: (text: string) => void;
  /** Gets the message of each `notice`. */
  readonly onWarning?: (text: string) => void;
  /** Decides requests in place of the session. A throw denies. */
  readonly onPermission?: (
    request: PermissionRequest,
    withdrawn: AbortSignal,
  ) => PermissionResponse | Promise<PermissionResponse>;
  /** Called last, once the processes are gone. A turn whose program did not start has no report. */
  readonly onEnd?: (report: TurnReport) => void;
}

/** What a program said in one turn, and how it ended. */
export interface TurnReport {
  readonly exit: Exit;
  /** The first result before any error. For an executor that gives none, its partials. */
  readonly result?: string;
  /** The first error event. For an executor also what stderr says of a failure, or that it printed nothing. */
  readonly error?: string;
  readonly sessionId?: string;
  readonly usage?: WireUsage;
}

const hookNames = [
  "onStart",
  "onLine",
  "onEvent",
  "onPartial",
  "onSession",
  "onError",
  "onStderr",
  "onWarning",
  "onPermission",
  "onEnd",
] satisfies (keyof TurnHooks)[];

/** Checks `OneShotOptions`. */
export const oneShotOptionsSchema = driverOptionsSchema.extend({
  sessionId: z.string().refine(isSessionId, "not a session id").optional(),
  hooks: z.partialRecord(z.enum(hookNames), callback().optional()).optional(),
});

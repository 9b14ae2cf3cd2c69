import {
  type ApprovalRequest,
  callback,
  type Decision,
  defaultMaxInputBytes,
  type Driver,
  parseOptions,
  type SessionEvent,
  type Store,
} from "@drover/core";
import { z } from "zod";
import { type Retention, retentionSchema } from "./retention.ts";

/** What `createHost` takes. */
export interface HostOptions {
  /** The agents that sessions can run on, under names of your choice. */
  readonly drivers: Readonly<Record<string, Driver>>;
  /** Where sessions are kept. Keeping nothing, with `memoryStore()`, is a choice. */
  readonly store: Store;
  /** Decides what goes beyond a session's access. Without it, or if it throws, the answer is deny. */
  readonly approve?: ApproveHandler;
  /** Gets every event that this host stores, of any session, once it is stored. What it throws is ignored. */
  readonly onEvent?: (event: SessionEvent) => void;
  /** Applied to a session each time it is released. Default: nothing is deleted. */
  readonly retention?: Retention;
  /** The size limit of one input. Default: 32 MiB. */
  readonly maxInputBytes?: number;
}

/**
 * Decides one request. The agent waits meanwhile, and the idle clock stops. `wait` leaves the request open, for
 * `session.decide` from any process.
 */
export type ApproveHandler = (
  request: ApprovalRequest,
  context: HandlerContext,
) => Decision | "wait" | Promise<Decision | "wait">;

/** Tells a handler where a request comes from. */
export interface HandlerContext {
  readonly sessionId: string;
  /** Absent for background work between turns. */
  readonly turnId?: string;
  /** Aborts when the answer is no longer wanted. */
  readonly signal: AbortSignal;
}

/** `HostOptions`, checked and with defaults. */
export type HostConfig = HostOptions & Required<Pick<HostOptions, "maxInputBytes">>;

const opens = (value: unknown): boolean =>
  typeof value === "object" && value !== null && "open" in value && typeof value.open === "function";

/** Checks that a value is a driver. */
export const driverSchema = z.custom<Driver>(opens, "expected a driver, such as claude()");

/** Checks `HostOptions`. */
export const hostOptionsSchema = z.strictObject({
  drivers: z.record(z.string(), driverSchema),
  store: z.custom<Store>(opens, "expected a store, such as memoryStore()"),
  approve: callback<ApproveHandler>().optional(),
  onEvent: callback<HostOptions["onEvent"]>().optional(),
  retention: retentionSchema.optional(),
  maxInputBytes: z.int().positive().default(defaultMaxInputBytes),
});

/** Checks what was passed to `createHost`. */
export function parseHostOptions(options: HostOptions): HostConfig {
  return parseOptions(hostOptionsSchema, options, "createHost()");
}

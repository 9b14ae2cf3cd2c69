import {
  type Answer,
  type ApprovalRequest,
  callback,
  type Decision,
  defaultMaxInputBytes,
  type Driver,
  parseOptions,
  type Question,
  type SessionEvent,
  type Store,
  type ToolBridge,
} from "@drover/core";
import { z } from "zod";
import { type Tool, toolsSchema } from "../features/tool.ts";
import type { Spares } from "../features/spares.ts";
import type { Logger } from "../telemetry/index.ts";
import { type Retention, retentionSchema } from "./retention.ts";
import type { Session } from "./session.ts";

/** What `createHost` takes. */
export interface HostOptions {
  /** The agents that sessions can run on, under names of your choice. */
  readonly drivers: Readonly<Record<string, Driver>>;
  /** Where sessions are kept. Keeping nothing, with `memoryStore()`, is a choice. */
  readonly store: Store;
  /** Decides what goes beyond a session's access. Without it, or if it throws, the answer is deny. */
  readonly approve?: ApproveHandler;
  /** Answers the agent's questions. Without it, or if it throws, they are declined. */
  readonly answer?: AnswerHandler;
  /** Provides a session's workspace on this machine. It is called before each start of the agent. */
  readonly prepare?: (context: PrepareContext) => void | Promise<void>;
  /** Functions that agents can call. A session names the ones that it gets. */
  readonly tools?: Readonly<Record<string, Tool>>;
  /** Carries `tools` to agents that take them only over MCP: `mcpBridge()` from `@drover/mcp`. */
  readonly toolBridge?: ToolBridge;
  /** Gets one structured record for each input and each event. */
  readonly logger?: Logger;
  /** Puts prompts, output and tool arguments in log records and spans. Default: false. */
  readonly recordContent?: boolean;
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

/** Answers one question. `wait` leaves it open, for `session.answer` from any process. */
export type AnswerHandler = (question: Question, context: HandlerContext) => Reply | Promise<Reply>;
type Reply = { readonly answer: Answer } | "decline" | "wait";

/** Tells a handler where a request comes from. */
export interface HandlerContext {
  readonly sessionId: string;
  /** Absent for background work between turns. */
  readonly turnId?: string;
  /** Aborts when the answer is no longer wanted. */
  readonly signal: AbortSignal;
}

/** Tells `prepare` which workspace to provide. */
export interface PrepareContext {
  readonly sessionId: string;
  /** It may not exist yet. */
  readonly cwd: string;
  /** Aborts when the start is called off. The hook must then settle soon, since the session waits for it. */
  readonly signal: AbortSignal;
}

/** `HostOptions`, checked and with defaults. */
export type HostConfig = CheckedOptions & { readonly sessionOf: (id: string) => Session; readonly spares: Spares };
type CheckedOptions = HostOptions & Required<Pick<HostOptions, "maxInputBytes" | "tools">>;

const has =
  (method: string) =>
  (value: unknown): boolean =>
    typeof value === "object" && value !== null && typeof Reflect.get(value, method) === "function";

/** Checks that a value is a driver. */
export const driverSchema = z.custom<Driver>(has("open"), "expected a driver, such as claude()");

/** Checks `HostOptions`. */
export const hostOptionsSchema = z.strictObject({
  drivers: z.record(z.string(), driverSchema),
  store: z.custom<Store>(has("open"), "expected a store, such as memoryStore()"),
  approve: callback<ApproveHandler>().optional(),
  onEvent: callback<HostOptions["onEvent"]>().optional(),
  answer: callback<AnswerHandler>().optional(),
  prepare: callback<HostOptions["prepare"]>().optional(),
  tools: toolsSchema.default({}),
  toolBridge: z.custom<ToolBridge>(has("serve"), "expected mcpBridge()").optional(),
  logger: z.custom<Logger>(has("info"), "expected an object with info()").optional(),
  recordContent: z.boolean().optional(),
  retention: retentionSchema.optional(),
  maxInputBytes: z.int().positive().default(defaultMaxInputBytes),
});

/** Checks what was passed to `createHost`. */
export function parseHostOptions(options: HostOptions): CheckedOptions {
  return parseOptions(hostOptionsSchema, options, "createHost()");
}

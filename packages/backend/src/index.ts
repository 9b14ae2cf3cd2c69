export {
  type Access,
  type ApprovalRequest,
  describeForModel,
  type Diff,
  type Driver,
  DroverError,
  type EventOf,
  type Input,
  type Limits,
  type Question,
  type SessionEvent,
  type SessionInfo,
  type TurnResult,
  type Usage,
} from "@drover/core";
export type { AnswerHandler, ApproveHandler, HandlerContext, HostOptions, PrepareContext } from "./api/host-options.ts";
export { createHost, type Host } from "./api/host.ts";
export type { SessionOptions } from "./api/open-options.ts";
export type { SendOptions, Session } from "./api/session.ts";
export type { Turn } from "./api/turn.ts";
export { memoryStore, type MemoryStoreOptions } from "./memory-store.ts";
export type { EventsOptions } from "./reading/pages.ts";
export { run, type RunOptions } from "./run.ts";
export type { ListOptions, SessionPage } from "./api/list.ts";
export type { Pruned, PruneOptions } from "./api/prune.ts";
export type { Retention } from "./api/retention.ts";
export type { Snapshot } from "./api/snapshot.ts";
export type { ManagedProcess, Output, ProcessResult } from "./processes/managed-process.ts";
export type { Processes, ProcessInfo, ProcessOptions } from "./processes/processes.ts";
export type { WarmOptions } from "./features/spares.ts";
export { type Tool, tool, type ToolContext, type ToolDefinition } from "./features/tool.ts";
export type { Logger } from "./telemetry/index.ts";

export { agentproc, type AgentprocOptions } from "./agentproc.ts";
export type { Decoder, Executor, ExecutorTurn, Launch } from "./executors/definition.ts";
export { executor, type ExecutorOptions } from "./executors/executor.ts";
export { type ExecutorName, executors } from "./executors/table.ts";
export type { OneShotOptions, TurnHooks, TurnReport } from "./options.ts";
export type { Said } from "./transcript.ts";
export {
  type Attachment,
  attachmentSchema,
  classifyLine,
  isSessionId,
  type PermissionRequest,
  type PermissionResponse,
  type WireEvent,
  type WireUsage,
} from "./wire.ts";

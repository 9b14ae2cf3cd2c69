export { type Access, accessLevels, type Action, type ApprovalRequest, type Decision } from "./access.ts";
export type { AgentEvent, PlanStep, ToolKind } from "./agent-events.ts";
export {
  type Command,
  type DriverOptions,
  driverOptionsSchema,
  type Environment,
  type Launcher,
  programOptionsSchema,
} from "./driver-options.ts";
export type {
  AgentRecord,
  Connection,
  Driver,
  Listener,
  OpenOptions,
  PathPattern,
  ProgramDriver,
  SessionListener,
  Spare,
  TurnContext,
} from "./driver.ts";
export {
  codeForStatus,
  DroverError,
  type ErrorCode,
  errorCodes,
  type Failure,
  messageOf,
  toFailure,
} from "./errors.ts";
export type { Delivery, EventBody, EventOf, HostEvent, SessionEvent, SessionSettings, TurnOptions } from "./events.ts";
export { describeForModel } from "./for-model.ts";
export { defaultMaxInputBytes, fileAsText, type Input, type Part, toParts } from "./input.ts";
export { type Limits, limitsSchema, timeSchema } from "./limits.ts";
export { agentSessionIdSchema, type Opening, prepareOpen, prepareTurn } from "./opening.ts";
export { providerKeys } from "./provider-keys.ts";
export type { InterruptReason, Message, Outcome, TurnResult } from "./results.ts";
export { type AgentSettings, agentSettingsSchema, type McpServer } from "./settings.ts";
export { headline, truncate } from "./text.ts";
export { type Deferred, deferred, onAbort, startTimer, within } from "./timing.ts";
export { addUsage, type Prices, type Usage, usageSince } from "./usage.ts";
export { callback, parseOptions } from "./validate.ts";
export type { SessionInfo } from "./session-info.ts";
export type {
  Asked,
  Checkpoint,
  Keep,
  Lease,
  RecordPiece,
  SessionQuery,
  Store,
  StoreConnection,
  TurnSpan,
} from "./store.ts";
export { describeRecipe, type InstallOptions, type InstallRecipe, type Problem, type Readiness } from "./readiness.ts";
export type { Diff } from "./diff.ts";
export type { Answer, Question } from "./questions.ts";
export type { HostTools, JsonSchema, ToolBridge, ToolResult, ToolSet, ToolSpec } from "./tools.ts";
export { elicit, type Elicitation } from "./elicitation.ts";
export { codeInText } from "./wording.ts";

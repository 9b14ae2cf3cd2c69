export type { CaseId } from "./conformance/groups.ts";
export {
  type ConformanceCase,
  type ConformanceSuite,
  type ConformanceTarget,
  driverConformance,
} from "./conformance/suite.ts";
export { type LiveProcess, liveProcesses, processesGone, processesStarted } from "./effects/processes.ts";
export { type Workspace, workspace, type WorkspaceOptions } from "./effects/workspace.ts";
export { assertEventOrder, eventOrderFaults } from "./event-order.ts";
export type { AgentName } from "./model/agents.ts";
export type { AgentOptions, OfflineAgent } from "./model/home.ts";
export { type OfflineModel, offlineModel } from "./model/offline-model.ts";
export type { ModelRequest } from "./model/request.ts";
export { type Call, defaultReply, type Reply, type Step } from "./model/steps.ts";
export type { ScriptedConnection, ScriptedPrompt } from "./scripted/connection.ts";
export { type ScriptedDriver, scriptedDriver, type ScriptedDriverOptions } from "./scripted/driver.ts";
export type { ScriptedTool, ScriptedTurn, TurnScript } from "./scripted/turn.ts";
export type { SharedStore } from "./store/remote.ts";
export { type StoreCase, storeConformance, type StoreTarget } from "./store/suite.ts";

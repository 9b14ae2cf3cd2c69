export { type LiveProcess, liveProcesses, processesGone, processesStarted } from "./effects/processes.ts";
export { type Workspace, workspace, type WorkspaceOptions } from "./effects/workspace.ts";
export type { AgentName } from "./model/agents.ts";
export type { AgentOptions, OfflineAgent } from "./model/home.ts";
export { type OfflineModel, offlineModel } from "./model/offline-model.ts";
export type { ModelRequest } from "./model/request.ts";
export { type Call, defaultReply, type Reply, type Step } from "./model/steps.ts";

export { type AgentProcess, type AgentSpec, startAgent } from "./agent/start-agent.ts";
export { buildEnvironment } from "./launch/environment.ts";
export { type InstructionFile, instructionFolders, readInstructionFile } from "./launch/instruction-files.ts";
export { defaultMaxLineBytes, type LineSplitter, splitLines, toJsonLine } from "./output/lines.ts";
export type { Sink } from "./output/read-pipe.ts";
export { type Exit, supervise, type Supervised, type SuperviseSpec } from "./supervise.ts";
export { sweep, type Swept } from "./tree/sweep.ts";
export { type CommandsGone, watchCommands } from "./tree/commands.ts";

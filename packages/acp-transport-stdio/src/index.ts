// An ACP driver reaches the machine only through this package, so what it needs for a local program is passed on.
export {
  buildEnvironment,
  capture,
  checkProgram,
  type DeltaSpec,
  installProgram,
  instructionFolders,
  lineage,
  readInstructionFile,
} from "@drover/process";
export { type Channel, type ChildSpec, startChild } from "./child.ts";
export { makePrivateFolder, type PrivateFolder } from "./private-folder.ts";
export { type MessageStream, type StdioOptions, stdioStream } from "./stdio-stream.ts";

import { constants } from "node:os";
import type { TurnResult } from "@drover/core";

/** What the command's exit codes mean. After a signal it is 128 plus the signal's number. */
export const exitCodes = { completed: 0, failed: 1, usage: 2, timeLimit: 124, cancelled: 125 } as const;

export function exitCodeOfResult({ status, error }: TurnResult): number {
  if (status === "completed") return exitCodes.completed;
  if (status === "interrupted") return exitCodes.cancelled;
  return error?.code === "timeout" ? exitCodes.timeLimit : exitCodes.failed;
}

export function exitCodeOfError(error: Error): number {
  const code = "code" in error ? error.code : undefined;
  if (code === "invalid_options") return exitCodes.usage;
  return code === "timeout" ? exitCodes.timeLimit : exitCodes.failed;
}

export function exitCodeOfSignal(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}

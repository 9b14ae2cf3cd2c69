import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { AgentRecord } from "@drover/core";
import { buildEnvironment } from "@drover/process";
import type { CodexOptions } from "./options.ts";

const isNumber = (name: string): boolean => /^\d+$/.test(name);

/** A thread's rollout, which Codex files by year, month and day. */
export function locateRecord(options: CodexOptions, threadId: string, cwd: string): AgentRecord {
  const env = buildEnvironment(options, ["CODEX_HOME"]);
  const isRollout = (name: string): boolean => name.startsWith("rollout-") && name.endsWith(`-${threadId}.jsonl`);
  return {
    folder: resolve(cwd, env.CODEX_HOME || join(env.HOME || homedir(), ".codex"), "sessions"),
    files: [[isNumber, isNumber, isNumber, isRollout]],
  };
}

import { dirname, join } from "node:path";
import { DroverError, type Opening } from "@drover/core";
import { findExcess } from "./access.ts";
import { checkTools, dynamicTools, toolsMark } from "./host-tools.ts";
import { gatherInstructions, instructionsMark, updateInstructions } from "./instructions.ts";
import { refusalOf } from "./rpc.ts";
import type { SandboxCheck } from "./sandbox.ts";
import type { Server } from "./server.ts";
import { threadParams } from "./thread-params.ts";
import { folderListing, type ThreadReport, threadReport } from "./wire.ts";

/** A thread that is ready for a turn. */
export interface Thread {
  readonly id: string;
  /** Starts the client id of each prompt. */
  readonly mark: string;
}

/** Starts, resumes or forks the session's thread, and checks that Codex has applied the settings. */
export async function openThread(
  server: Server,
  opening: Opening,
  checkSandbox: SandboxCheck,
  isFork: boolean,
): Promise<Thread> {
  const confined = opening.access !== "full";
  // It takes the longest, so it starts first. Its failure is reported below.
  const sandbox = confined ? checkSandbox(server) : undefined;
  sandbox?.catch(() => {});
  const [instructions, ruleFolders] = await Promise.all([
    gatherInstructions(opening, server.config),
    confined ? findRuleFolders(server) : [],
  ]);
  const params = threadParams({ ...opening, instructions }, server, ruleFolders);
  const { resume: threadId } = opening;
  // Only a new thread can be given tools, or report usage in raw events.
  const [method, identity] =
    threadId === undefined
      ? ["thread/start", { dynamicTools: dynamicTools(opening.tools), experimentalRawEvents: true }]
      : isFork
        ? ["thread/fork", { threadId, excludeTurns: true }]
        : ["thread/resume", { threadId, excludeTurns: true, initialTurnsPage: { limit: 1 } }];
  const [report] = await Promise.all([
    server.rpc.request(method, { ...params, ...identity }, threadReport).catch((error: unknown) => {
      throw explainRefusal(error, threadId);
    }),
    sandbox,
  ]);
  if (threadId !== undefined && (report.thread.id === threadId) === isFork) {
    const wanted = isFork ? `a copy of ${threadId}` : threadId;
    throw new DroverError("resume_failed", `Codex opened thread ${report.thread.id} instead of ${wanted}.`);
  }
  checkReport(report, opening);
  if (threadId !== undefined) {
    await checkTools(server.rpc, report.thread.id, opening.tools);
    await updateInstructions(server.rpc, report, instructions);
  }
  if (ruleFolders.length > 0) {
    const effect = "commands stay in the sandbox, and an approved one can write anywhere but has no network";
    const message = `So that the rules in ${ruleFolders.join(" and ")} cannot widen access, ${effect}.`;
    opening.listener.emit({ type: "notice", level: "info", message });
  }
  return { id: report.thread.id, mark: instructionsMark(instructions) + toolsMark(opening.tools) };
}

/** Codex is asked rather than the disk, since a launcher may have given it another file system. */
async function findRuleFolders({ rpc, configFiles }: Server): Promise<string[]> {
  const folders = [...new Set(configFiles.map((file) => join(dirname(file), "rules")))];
  const found = folders.map(async (path) => {
    // What Codex cannot list, it cannot load either.
    const listing = await rpc.request("fs/readDirectory", { path }, folderListing).catch((error: unknown) => {
      if (!refusalOf(error)?.includes("os error")) throw error;
    });
    return listing?.entries.some(({ fileName }) => fileName.endsWith(".rules")) ? [path] : [];
  });
  return (await Promise.all(found)).flat();
}

function explainRefusal(error: unknown, threadId: string | undefined): unknown {
  const reason = refusalOf(error);
  if (reason === undefined) return error;
  const mcpFault = /required MCP servers failed to initialize: (.*)/s.exec(reason)?.[1];
  if (mcpFault !== undefined) {
    return new DroverError("invalid_options", `An MCP server did not start. Check its settings. ${mcpFault}`);
  }
  if (threadId === undefined) return new DroverError("invalid_options", `Codex could not start a thread: ${reason}`);
  return reason.includes("active writer")
    ? new DroverError("session_busy", `Codex thread ${threadId} is open in another process. Close it there first.`)
    : new DroverError("resume_failed", `Codex could not resume thread ${threadId}: ${reason}`);
}

function checkReport(report: ThreadReport, opening: Opening): void {
  const differs = (name: string, wanted: string | undefined, actual: string | null | undefined): string | undefined =>
    wanted === undefined || wanted === actual ? undefined : `uses the ${name} ${actual} instead of ${wanted}`;
  const fault =
    findExcess(opening, report) ??
    differs("folder", opening.cwd, report.cwd) ??
    differs("model", opening.model, report.model) ??
    differs("effort", opening.effort, report.reasoningEffort);
  if (fault === undefined) return;
  const remedy = "Check for a managed configuration that overrides it.";
  throw new DroverError("unsupported", `Codex did not apply the session's settings: it ${fault}. ${remedy}`);
}

import { createHash } from "node:crypto";
import { join } from "node:path";
import type { AgentSettings } from "@drover/core";
import { instructionFolders, readInstructionFile } from "@drover/process";
import { z } from "zod";
import type { Rpc } from "./rpc.ts";
import { type ThreadReport, turnPage, type UserConfig } from "./wire.ts";

/** The thread's developer instructions: the user's own, which ours would replace, the repository's and the session's. */
export async function gatherInstructions(settings: AgentSettings, config: UserConfig): Promise<string | undefined> {
  const project = settings.trustProject ? [] : await readProjectInstructions(settings.cwd);
  return [config.developer_instructions, ...project, settings.instructions].filter(Boolean).join("\n\n") || undefined;
}

/** Names a set of instructions. Codex keeps it with each prompt, so a later process can tell what the model has seen. */
export function instructionsMark(instructions = ""): string {
  return `drover-${createHash("sha256").update(instructions).digest("hex").slice(0, 16)}-`;
}

/** On resume Codex accepts new instructions, but goes on sending the old ones. So changed ones join the history. */
export async function updateInstructions(rpc: Rpc, report: ThreadReport, instructions?: string): Promise<void> {
  if (instructions === undefined) return;
  const threadId = report.thread.id;
  // The answer to a fork has no page of turns.
  const latest = report.initialTurnsPage ?? (await rpc.request("thread/turns/list", { threadId, limit: 1 }, turnPage));
  const prompt = latest.data[0]?.items.find((item) => item?.type === "userMessage");
  if (prompt?.clientId?.startsWith(instructionsMark(instructions))) return;
  const text = `These instructions replace the ones that were given earlier.\n\n${instructions}`;
  const items = [{ type: "message", role: "developer", content: [{ type: "input_text", text }] }];
  await rpc.request("thread/inject_items", { threadId, items }, z.unknown());
}

/** Codex reads AGENTS.md only together with the repository's configuration. */
async function readProjectInstructions(cwd: string): Promise<string[]> {
  const texts = (await instructionFolders(cwd)).map(async (folder) => {
    const file =
      (await readInstructionFile(folder, join(folder, "AGENTS.override.md"))) ??
      (await readInstructionFile(folder, join(folder, "AGENTS.md")));
    return file ? [`# Project instructions from ${file.path}\n\n${file.text}`] : [];
  });
  return (await Promise.all(texts)).flat();
}

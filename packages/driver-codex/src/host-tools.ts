import { createHash } from "node:crypto";
import { DroverError, type ToolSet } from "@drover/core";
import type { Rpc } from "./rpc.ts";
import { type Fields, type HostToolRequest, turnPage } from "./wire.ts";

/** Keeps the host's tools apart from Codex's own, whatever their names. */
const namespace = { type: "namespace", name: "drover", description: "Tools of the application that you work for." };

/** The host's tools as `thread/start` takes them. */
export function dynamicTools(tools: ToolSet | undefined): Fields[] | undefined {
  if (!tools?.specs.length) return undefined;
  return [{ ...namespace, tools: tools.specs.map((spec) => ({ type: "function", ...spec, deferLoading: false })) }];
}

/** Runs a call, and gives Codex's form of its result. */
export async function callTool(tools: ToolSet, request: HostToolRequest, withdrawn: AbortSignal): Promise<Fields> {
  const { tool: name, arguments: input, callId } = request;
  const { text, isError } = await tools.call({ name, input, callId }, withdrawn);
  return { success: !isError, contentItems: [{ type: "inputText", text }] };
}

/** Names a set of tools, in the client id of each prompt: Codex has no request that lists a thread's tools. */
export function toolsMark(tools: ToolSet | undefined): string {
  if (!tools?.specs.length) return "";
  // A reworded description is no reason to lose a conversation. It keeps the old words.
  const specs = tools.specs.map(({ name, inputSchema }) => JSON.stringify([name, inputSchema]));
  return `tools-${createHash("sha256").update(specs.toSorted().join()).digest("hex").slice(0, 16)}-`;
}

/** A thread and its copies keep the tools that it started with. Throws `unsupported` if those are not `tools`. */
export async function checkTools(rpc: Rpc, threadId: string, tools: ToolSet | undefined): Promise<void> {
  const { data } = await rpc.request("thread/turns/list", { threadId, limit: 1, sortDirection: "asc" }, turnPage);
  const prompt = data[0]?.items.find((item) => item?.type === "userMessage");
  const [mark = ""] = /tools-[\da-f]{16}-/.exec(prompt?.clientId ?? "") ?? [];
  if (mark === toolsMark(tools)) return;
  const remedy = "Give it the same names and inputs as at its start, or open a new session.";
  throw new DroverError("unsupported", `Codex cannot change the host tools of a conversation. ${remedy}`);
}

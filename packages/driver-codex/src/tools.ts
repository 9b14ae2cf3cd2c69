import { type AgentEvent, headline } from "@drover/core";
import type { FileChange, Item } from "./wire.ts";

/** An item that stands for a tool call. */
export type ToolItem = Exclude<Item, { type: "userMessage" | "agentMessage" | "reasoning" }>;

type Started = Extract<AgentEvent, { type: "tool.started" }>;
type Completed = Extract<AgentEvent, { type: "tool.completed" }>;

/** The event that opens a tool call. */
export function toolStarted(item: ToolItem): Started {
  return { type: "tool.started", toolCallId: item.id, ...describe(item) };
}

/** The events that close a tool call. */
export function toolCompleted(item: ToolItem, wasDenied: boolean): AgentEvent[] {
  const reported = "status" in item ? item.status : "completed";
  const status = reported === "completed" ? reported : wasDenied || reported === "declined" ? "denied" : "failed";
  const changes = item.type === "fileChange" && status === "completed" ? item.changes : [];
  return [
    ...changes.flatMap((change) => fileEvents(change, item.id)),
    { type: "tool.completed", toolCallId: item.id, status, ...resultOf(item) },
  ];
}

/** Every path that a patch writes, creates, moves or deletes. */
export function touchedPaths(changes: readonly FileChange[]): string[] {
  return changes.flatMap(({ path, kind }) => (kind.move_path ? [path, kind.move_path] : [path]));
}

const systemShell = /^(?:\/usr)?\/bin\/(?:ba|da|z)?sh -l?c /;
const quoted = /'([^']*)'|"((?:[^"\\]|\\.)*)"|([^\s'"\\]+)/gsy;

/** The script in `/bin/bash -lc 'script'`, which is how Codex reports a command. Any other form is kept whole. */
export function scriptOf(command: string): string {
  const word = command.replace(systemShell, "");
  if (word === command) return command;
  let script = "";
  let consumed = 0;
  for (const [piece, single, double, bare] of word.matchAll(quoted)) {
    script += single ?? bare ?? double!.replaceAll(/\\([$`"\\])/g, "$1");
    consumed += piece.length;
  }
  return consumed === word.length ? script : command;
}

function describe(item: ToolItem): Omit<Started, "type" | "toolCallId"> {
  switch (item.type) {
    case "commandExecution": {
      const command = scriptOf(item.command);
      return { name: "exec_command", kind: "command", title: headline(command), input: { command, cwd: item.cwd } };
    }
    case "fileChange": {
      const title = headline(`Edit ${touchedPaths(item.changes).join(", ")}`);
      return { name: "apply_patch", kind: "edit", title, input: { changes: item.changes } };
    }
    case "mcpToolCall":
      return { name: `mcp__${item.server}__${item.tool}`, kind: "tool", input: item.arguments };
    case "dynamicToolCall":
      return { name: item.tool, kind: "tool", input: item.arguments };
    case "collabAgentToolCall": {
      const input = { prompt: item.prompt };
      return { name: item.tool, kind: "agent", title: headline(item.prompt ?? item.tool), input };
    }
    case "subAgentActivity":
      return { name: "subagent", kind: "agent", title: headline(`${item.agentPath} ${item.kind}`) };
    case "webSearch":
      return { name: "web_search", kind: "fetch", title: headline(item.query), input: { query: item.query } };
    case "imageView":
      return { name: "view_image", kind: "read", title: headline(item.path), input: { path: item.path } };
    default:
      return { name: "image_generation", kind: "other" };
  }
}

function resultOf(item: ToolItem): Pick<Completed, "output" | "exitCode"> {
  if (item.type === "commandExecution") {
    const output = item.aggregatedOutput ?? "";
    return typeof item.exitCode === "number" ? { output, exitCode: item.exitCode } : { output };
  }
  if (item.type === "dynamicToolCall") return { output: textOf(item.contentItems) };
  return item.type === "mcpToolCall" ? { output: item.error?.message ?? textOf(item.result?.content) } : {};
}

function textOf(parts: readonly { text?: string }[] | null | undefined): string {
  return (parts ?? []).flatMap(({ text }) => text ?? []).join("\n");
}

function fileEvents({ path, kind, diff }: FileChange, toolCallId: string): AgentEvent[] {
  const base = { type: "file.changed", toolCallId, path } as const;
  // For a whole file, Codex gives the content in place of a diff.
  if (kind.type === "add") return [{ ...base, change: "added", diff: wholeFile(diff, "+") }];
  if (kind.type === "delete") return [{ ...base, change: "deleted", diff: wholeFile(diff, "-") }];
  if (!kind.move_path) return [{ ...base, change: "modified", diff }];
  return [
    { ...base, change: "deleted" },
    { ...base, change: "added", path: kind.move_path },
  ];
}

function wholeFile(content: string, sign: "+" | "-"): string {
  if (content === "") return "";
  const lines = content.replace(/\n$/, "").split("\n");
  const header = sign === "+" ? `@@ -0,0 +1,${lines.length} @@` : `@@ -1,${lines.length} +0,0 @@`;
  const ending = content.endsWith("\n") ? "" : "\\ No newline at end of file\n";
  return `${header}\n${lines.map((line) => `${sign}${line}\n`).join("")}${ending}`;
}

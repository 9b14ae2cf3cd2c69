import { resolve } from "node:path";
import { type Action, type AgentEvent, headline, type ToolKind } from "@drover/core";
import { editResultSchema, type Frame, type Permission } from "./wire.ts";

/** Claude Code's own tools: the kind of each, and the argument that says what a call is about. */
const builtIn = new Map<string, readonly [ToolKind, subject: string]>([
  ["Bash", ["command", "command"]],
  ["PowerShell", ["command", "command"]],
  ["Monitor", ["command", "command"]],
  ["Write", ["edit", "file_path"]],
  ["Edit", ["edit", "file_path"]],
  ["NotebookEdit", ["edit", "notebook_path"]],
  ["Read", ["read", "file_path"]],
  ["Glob", ["search", "pattern"]],
  ["Grep", ["search", "pattern"]],
  ["WebFetch", ["fetch", "url"]],
  ["WebSearch", ["fetch", "query"]],
  ["Agent", ["agent", "description"]],
  ["Task", ["agent", "description"]],
]);

/** What a tool does, by its name. */
export function kindOf(name: string): ToolKind {
  return builtIn.get(name)?.[0] ?? (name.startsWith("mcp__") ? "tool" : "other");
}

/** One line about a call. */
export function titleOf(name: string, input: Frame): string {
  const subject = subjectOf(name, input);
  if (subject === undefined) return headline(name);
  return headline(kindOf(name) === "command" ? subject : `${name} ${subject}`);
}

/** A permission request as an action to decide. */
export function toAction({ tool_name: name, input, tool_use_id, decision_reason_type: why }: Permission): Action {
  const common = { title: titleOf(name, input), input, toolCallId: tool_use_id };
  const kind = kindOf(name);
  const subject = subjectOf(name, input);
  if (kind === "command") return { kind, command: subject, ...common };
  if (kind === "fetch") return { kind, ...common };
  // Two tools can take the same arguments, and a grant for one must not fit the other.
  if (kind !== "edit")
    return { kind: kind === "tool" ? kind : "other", ...common, input: { tool: name, arguments: input } };
  // The host grants an edit whose paths lie in the workspace. It must not for a file that Claude Code protects, such
  // as a git hook, which would later run outside the sandbox, nor for one that the user's own rule asks about.
  // A path that is relative or holds `..` could mean one file to the host and another to Claude Code.
  const plain = subject !== undefined && subject === resolve(subject) && why !== "safetyCheck" && why !== "rule";
  return plain ? { kind, paths: [subject], ...common } : { kind, ...common };
}

/** The change that a successful call made, if it was a file tool. */
export function fileChange(id: string, name: string, input: Frame, result: unknown, cwd: string): AgentEvent[] {
  const path = subjectOf(name, input);
  if (kindOf(name) !== "edit" || path === undefined) return [];
  const { type, content, structuredPatch = [] } = editResultSchema.safeParse(result).data ?? {};
  const added = type === "create" || input.old_string === "";
  const hunks = type === "create" && content ? [wholeFile(content)] : structuredPatch;
  const diff = hunks
    .map(
      (hunk) =>
        `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@\n${hunk.lines.join("\n")}\n`,
    )
    .join("");
  const change = added ? "added" : "modified";
  return [{ type: "file.changed", path: resolve(cwd, path), change, ...(diff && { diff }), toolCallId: id }];
}

/** Claude Code gives no patch for a new file. */
function wholeFile(content: string) {
  const lines = content
    .replace(/\n$/, "")
    .split("\n")
    .map((line) => `+${line}`);
  const ending = content.endsWith("\n") ? [] : ["\\ No newline at end of file"];
  return { oldStart: 0, oldLines: 0, newStart: 1, newLines: lines.length, lines: [...lines, ...ending] };
}

function subjectOf(name: string, input: Frame): string | undefined {
  const argument = builtIn.get(name)?.[1];
  const subject = argument === undefined ? undefined : input[argument];
  return typeof subject === "string" ? subject : undefined;
}

import type * as acp from "@agentclientprotocol/sdk";
import type { EventOf, ToolKind } from "@drover/core";

/** ACP's word for each kind of tool. */
export const toolKinds: Record<ToolKind, acp.ToolKind> = {
  command: "execute",
  edit: "edit",
  read: "read",
  search: "search",
  fetch: "fetch",
  agent: "think",
  tool: "other",
  other: "other",
};

/** Text, as a tool call shows it. */
export function textContent(text: string): acp.ToolCallContent {
  return { type: "content", content: { type: "text", text } };
}

/** One diff for each hunk. ACP wants the text before and after, and the log has only the lines around a change. */
export function diffContent({ path, change, diff = "" }: EventOf<"file.changed">): acp.ToolCallContent[] {
  const hunks = diff.split(/(?:^|(?<=\n))@@ [^\n]*\n/).slice(1);
  if (hunks.length === 0) return [textContent(`${path} was ${change}.`)];
  return hunks.map((hunk) => {
    const lines = hunk.split("\n");
    return { type: "diff", path, oldText: change === "added" ? null : side(lines, "-"), newText: side(lines, "+") };
  });
}

function side(lines: readonly string[], sign: "-" | "+"): string {
  // A line that starts with a backslash says that the one before has no newline.
  const ending = (index: number): string => (lines[index + 1]?.startsWith("\\") ? "" : "\n");
  return lines
    .map((line, index) => (line[0] === sign || line[0] === " " ? line.slice(1) + ending(index) : ""))
    .join("");
}

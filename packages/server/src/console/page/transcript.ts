import type { ApprovalRequest, EventOf, Question, SessionEvent, ToolKind } from "@drover/core";
import { noteOf, type Note } from "./notes.ts";

/** A tool call, as far as it has got. */
export interface ToolEntry {
  readonly type: "tool";
  readonly name: string;
  readonly kind: ToolKind;
  readonly status: "running" | EventOf<"tool.completed">["status"];
  readonly title?: string;
  readonly input?: unknown;
  readonly output: string;
  readonly exitCode?: number;
}

/** One thing that the transcript shows. A subagent's are `nested`. */
export type Entry = { readonly nested?: boolean } & (
  | { readonly type: "user" | "steer" | "text" | "reasoning"; readonly text: string }
  | Pick<EventOf<"file.changed">, "type" | "path" | "change" | "diff">
  | ToolEntry
  | Note
);

/** What a session's events add up to. An entry keeps its place, and its identity until it changes. */
export interface Transcript {
  readonly seq: number;
  readonly entries: readonly Entry[];
  /** The places of the entries that may still grow. */
  readonly growing: ReadonlyMap<string, number>;
  /** The turns that have not ended. */
  readonly turns: ReadonlySet<string>;
  readonly approvals: readonly ApprovalRequest[];
  readonly questions: readonly Question[];
  /** The latest steer to be resolved. If it becomes a turn, that has its id, and its text is shown already. */
  readonly steerId?: string;
}

/** The transcript before any event. */
export const emptyTranscript: Transcript = {
  seq: 0,
  entries: [],
  growing: new Map(),
  turns: new Set(),
  approvals: [],
  questions: [],
};

/** Adds a batch of events, ignoring those already seen. It copies once for the batch and leaves `before` unchanged. */
export function reduce(before: Transcript, events: readonly SessionEvent[]): Transcript {
  const draft = draftOf(before);
  for (const event of events) {
    if (event.seq <= draft.seq) continue;
    draft.seq = event.seq;
    const note = noteOf(event, draft.approvals);
    if (note) draft.entries.push(note);
    applyOutput(draft, event);
    applyControl(draft, event);
  }
  return draft;
}

type Draft = ReturnType<typeof draftOf>;

function draftOf(from: Transcript) {
  return { ...from, entries: [...from.entries], growing: new Map(from.growing), turns: new Set(from.turns) };
}

function applyOutput({ entries, growing }: Draft, event: SessionEvent): void {
  const nested = "parentToolCallId" in event;
  if (event.type === "file.changed") {
    entries.push({ type: event.type, path: event.path, change: event.change, diff: event.diff, nested });
    return;
  }
  const key = keyOf(event);
  if (key === undefined) return;
  const place = growing.get(key) ?? entries.length;
  const entry = grown(entries[place], event);
  if (!entry) return;
  entries[place] = { ...entry, nested };
  if (["message.completed", "message.discarded", "tool.completed"].includes(event.type)) growing.delete(key);
  else growing.set(key, place);
}

/** A message's id holds within its turn. A tool call may outlast its turn, as background work. */
function keyOf(event: SessionEvent): string | undefined {
  if ("messageId" in event) return `message ${event.turnId} ${event.messageId}`;
  return "toolCallId" in event ? `tool ${event.toolCallId}` : undefined;
}

function grown(entry: Entry | undefined, event: SessionEvent): Entry | undefined {
  const said = entry && "text" in entry ? entry.text : "";
  const tool = entry?.type === "tool" ? entry : undefined;
  switch (event.type) {
    case "text.delta":
      return { type: "text", text: said + event.text };
    case "reasoning.delta":
      return { type: "reasoning", text: said + event.text };
    case "message.completed":
      return { type: "text", text: event.text };
    case "message.discarded":
      return entry && { type: "note", level: "info", text: "A retry discarded an unfinished message." };
    case "tool.started": {
      const { name, kind, title, input } = event;
      return { type: "tool", name, kind, title, input, status: "running", output: "" };
    }
    case "tool.updated":
      return tool && { ...tool, title: event.title ?? tool.title, input: event.input ?? tool.input };
    case "tool.output.delta":
      return tool && { ...tool, output: tool.output + event.text };
    case "tool.completed":
      return tool && { ...tool, status: event.status, output: event.output ?? tool.output, exitCode: event.exitCode };
    default:
      return undefined;
  }
}

function applyControl(draft: Draft, event: SessionEvent): void {
  switch (event.type) {
    case "turn.queued":
      draft.turns.add(event.turnId);
      if (event.origin === "user" && !event.options.continues && event.turnId !== draft.steerId) {
        draft.entries.push({ type: "user", text: textOf(event.input) });
      }
      break;
    case "turn.ended":
      draft.turns.delete(event.turnId);
      for (const key of draft.growing.keys()) if (key.startsWith(`message ${event.turnId} `)) draft.growing.delete(key);
      break;
    case "steer.requested":
      draft.entries.push({ type: "steer", text: textOf(event.input) });
      break;
    case "steer.resolved":
      draft.steerId = event.steerId;
      break;
    case "approval.requested":
      draft.approvals = [...draft.approvals, event.request];
      break;
    case "approval.resolved":
      draft.approvals = draft.approvals.filter(({ id }) => id !== event.approvalId);
      break;
    case "question.asked":
      draft.questions = [...draft.questions, event.question];
      break;
    case "question.answered":
      draft.questions = draft.questions.filter(({ id }) => id !== event.questionId);
      break;
  }
}

function textOf(input: EventOf<"turn.queued">["input"]): string {
  return input.map((part) => (part.type === "text" ? part.text : `[${part.type}]`)).join("\n");
}

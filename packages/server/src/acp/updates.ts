import type { ContentBlock, SessionUpdate, ToolCallContent } from "@agentclientprotocol/sdk";
import type { EventOf, Part, SessionEvent } from "@drover/core";
import { diffContent, textContent, toolKinds } from "./tool-content.ts";

/** Turns one session's events into ACP updates. */
export class Updates {
  readonly #takesNotices: () => boolean;
  /** The diffs of open tool calls. An update replaces a call's content, so they are sent once, at its end. */
  readonly #diffs = new Map<string, ToolCallContent[]>();

  constructor(takesNotices: () => boolean) {
    this.#takesNotices = takesNotices;
  }

  /** The updates for an event that is replayed. ACP's notices are not history. */
  ofPast(event: SessionEvent): SessionUpdate[] {
    return this.of(event).filter(({ sessionUpdate }) => sessionUpdate !== "notice");
  }

  of(event: SessionEvent): SessionUpdate[] {
    switch (event.type) {
      case "turn.queued":
        return userMessage(event.turnId, event.input);
      case "steer.requested":
        return userMessage(event.steerId, event.input);
      case "text.delta":
      case "reasoning.delta": {
        // A subagent's words would read as the agent's own. Its answer is its tool call's output.
        if (event.parentToolCallId !== undefined) return [];
        const sessionUpdate = event.type === "text.delta" ? "agent_message_chunk" : "agent_thought_chunk";
        const messageId = `${event.turnId ?? "background"}:${event.messageId}`;
        return [{ sessionUpdate, messageId, content: { type: "text", text: event.text } }];
      }
      case "plan.updated": {
        const entries = event.steps.map(({ text, status }) => ({ content: text, status, priority: "medium" as const }));
        return event.parentToolCallId === undefined ? [{ sessionUpdate: "plan", entries }] : [];
      }
      case "tool.started": {
        const { toolCallId, name, title = name, input: rawInput } = event;
        this.#diffs.set(toolCallId, []);
        const kind = toolKinds[event.kind];
        return [{ sessionUpdate: "tool_call", toolCallId, name, title, kind, status: "in_progress", rawInput }];
      }
      case "tool.updated": {
        const { toolCallId, title, input: rawInput } = event;
        return [{ sessionUpdate: "tool_call_update", toolCallId, title, rawInput }];
      }
      case "file.changed":
        return this.#changed(event);
      case "tool.completed":
        return [this.#completed(event)];
      case "usage":
        // ACP's `usage_update` must give the size of the context window, which no driver reports.
        return [{ sessionUpdate: "session_info_update", _meta: { drover: { usage: event.usage } } }];
      case "session.handoff":
        return this.#tell(event, `${event.to} takes over from ${event.from}. ${event.error?.message ?? ""}`.trim());
      case "message.discarded":
        return this.#tell(event, "The unfinished message above was abandoned.");
      case "gap":
        return this.#tell(event, "A part of this conversation is no longer stored.");
      case "retry":
        return this.#notice("warning", `Trying again: ${event.error.message}`);
      case "notice":
        return this.#notice(event.level, event.message);
      default:
        return [];
    }
  }

  #changed(event: EventOf<"file.changed">): SessionUpdate[] {
    const content = diffContent(event);
    const open = event.toolCallId === undefined ? undefined : this.#diffs.get(event.toolCallId);
    if (open) {
      for (const diff of content) open.push(diff);
      return [];
    }
    const toolCallId = `change:${event.seq}`;
    return [{ sessionUpdate: "tool_call", toolCallId, title: event.path, kind: "edit", status: "completed", content }];
  }

  #completed({ toolCallId, status, output, exitCode }: EventOf<"tool.completed">): SessionUpdate {
    const content = [...(this.#diffs.get(toolCallId) ?? []), ...(output ? [textContent(output)] : [])];
    this.#diffs.delete(toolCallId);
    return {
      sessionUpdate: "tool_call_update",
      toolCallId,
      status: status === "completed" ? "completed" : "failed",
      content,
      rawOutput: { status, exitCode },
    };
  }

  #notice(severity: "info" | "warning", title: string): SessionUpdate[] {
    return this.#takesNotices() && title !== "" ? [{ sessionUpdate: "notice", severity, title }] : [];
  }

  /** What the reader of a conversation must know goes into it, as a client need not show a notice. */
  #tell({ seq }: SessionEvent, text: string): SessionUpdate[] {
    const content = { type: "text" as const, text: `\n\n[Drover: ${text}]\n\n` };
    return [{ sessionUpdate: "agent_message_chunk", messageId: `drover:${seq}`, content }];
  }
}

function userMessage(messageId: string, input: readonly Part[]): SessionUpdate[] {
  return input.map((part) => ({ sessionUpdate: "user_message_chunk", messageId, content: toBlock(part) }));
}

function toBlock(part: Part): ContentBlock {
  if (part.type === "image") return { type: "image", mimeType: part.mediaType, data: part.data };
  if (part.type === "file") return { type: "resource_link", name: part.name, uri: part.name };
  return { type: "text", text: part.type === "text" ? part.text : JSON.stringify(part.message) };
}

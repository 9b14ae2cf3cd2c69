import type { Failure } from "./errors.ts";
import type { Usage } from "./usage.ts";

/** What a tool does, in terms that hold for every agent. */
export type ToolKind = "command" | "edit" | "read" | "search" | "fetch" | "agent" | "tool" | "other";

/** One step of the agent's plan. */
export interface PlanStep {
  readonly text: string;
  readonly status: "pending" | "in_progress" | "completed";
}

/** Text and reasoning. `messageId` names one block of either, and is never reused within a turn. */
type OutputEvent =
  | { type: "text.delta"; messageId: string; text: string }
  | { type: "reasoning.delta"; messageId: string; text: string }
  /** A text block is whole. `text` equals its joined deltas, also where the agent sent the block in one piece. */
  | { type: "message.completed"; messageId: string; text: string }
  /** A retry abandoned this unfinished block. */
  | { type: "message.discarded"; messageId: string }
  | { type: "plan.updated"; steps: readonly PlanStep[] };

/** A tool call. `tool.started` comes first and `tool.completed` last. */
type ToolEvent =
  | { type: "tool.started"; toolCallId: string; name: string; kind: ToolKind; title?: string; input?: unknown }
  | { type: "tool.input.delta"; toolCallId: string; text: string }
  /** Gives what `tool.started` did not know yet, such as arguments that were still streaming. */
  | { type: "tool.updated"; toolCallId: string; title?: string; input?: unknown }
  | { type: "tool.output.delta"; toolCallId: string; text: string }
  | {
      type: "tool.completed";
      toolCallId: string;
      status: "completed" | "failed" | "denied" | "interrupted";
      /** The whole output. Trust this over the deltas, which some agents send only in part. */
      output?: string;
      exitCode?: number;
    }
  /** A file tool changed a file. `path` is absolute, and `diff` holds unified hunks. */
  | {
      type: "file.changed";
      path: string;
      change: "added" | "modified" | "deleted";
      diff?: string;
      toolCallId?: string;
    };

type StatusEvent =
  /**
   * The agent's own id for the conversation. Sent as soon as it is known, and again when it becomes `resumable`: only
   * then has the agent a record to resume from. Until then a fork gives its `forkPoint`, with which `Driver.fork` can make
   * the same copy again.
   */
  | { type: "session.bound"; agentSessionId: string; resumable: boolean; forkPoint?: string }
  /** What was used since the last `usage` event. A turn's usage is the sum of its events. */
  | { type: "usage"; usage: Usage }
  /** A model call failed, and the agent is trying again by itself. */
  | { type: "retry"; error: Failure; attempt?: number; maxAttempts?: number; delayMs?: number }
  /** Something worth knowing that does not change the outcome. `line` counts the agent's output lines from 1. */
  | { type: "notice"; level: "info" | "warning"; message: string; line?: number }
  /** One line from the agent, unchanged. Sent only with `raw: true`. */
  | { type: "raw"; line: string };

/** What a driver reports. The host numbers and stores it as a `SessionEvent`. */
export type AgentEvent = Readonly<
  (OutputEvent | ToolEvent | StatusEvent) & {
    /** Set on a subagent's events: the tool call that started the subagent. */
    parentToolCallId?: string;
  }
>;

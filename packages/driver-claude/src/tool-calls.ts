import type { AgentEvent, ToolSet } from "@drover/core";
import { hostToolName } from "./host-tools.ts";
import { TaskList } from "./task-list.ts";
import { fileChange, kindOf, titleOf } from "./tools.ts";
import type { Frame, User } from "./wire.ts";

type Status = Extract<AgentEvent, { type: "tool.completed" }>["status"];

/** The tool calls that have started and not ended. */
export class ToolCalls {
  readonly #open = new Map<string, { name: string; input: Frame; since?: number; parent?: string }>();
  readonly #tasks = new TaskList();
  readonly #cwd: string;
  readonly #hostTools: ToolSet | undefined;

  constructor(cwd: string, hostTools?: ToolSet) {
    this.#hostTools = hostTools;
    this.#cwd = cwd;
  }

  /** When the oldest command that has not ended was called, on the clock of `performance.now()`. */
  oldestCommand(): number | undefined {
    return [...this.#open.values()].find(({ name, since }) => since && kindOf(name) === "command")?.since;
  }

  /** A call whose arguments are about to stream. */
  announce(toolCallId: string, name: string): AgentEvent {
    this.#open.set(toolCallId, { name, input: {} });
    return { type: "tool.started", toolCallId, name: hostToolName(name, this.#hostTools) ?? name, kind: kindOf(name) };
  }

  /** A call whose arguments are whole. */
  call(toolCallId: string, name: string, input: Frame, parent?: string): AgentEvent {
    const announced = this.#open.has(toolCallId);
    this.#open.set(toolCallId, { name, input, parent, since: performance.now() });
    const plain = hostToolName(name, this.#hostTools);
    const known = { toolCallId, title: plain ?? titleOf(name, input), input };
    return announced
      ? { type: "tool.updated", ...known }
      : { type: "tool.started", name: plain ?? name, kind: kindOf(name), ...known };
  }

  /** A call that will never run, since its stream broke. */
  abandon(toolCallId: string): AgentEvent {
    this.#open.delete(toolCallId);
    return { type: "tool.completed", toolCallId, status: "interrupted" };
  }

  /** Ends every open call, for a turn that was cut short. */
  abandonAll(): AgentEvent[] {
    return Array.from(this.#open, ([id, { parent }]) => ({
      ...this.abandon(id),
      ...(parent && { parentToolCallId: parent }),
    }));
  }

  /** The end of each call that a message holds a result for. */
  finish({ message, tool_use_result: result, tool_result_meta: meta }: User): AgentEvent[] {
    return message.content.flatMap(({ tool_use_id: toolCallId, content: output, is_error }): AgentEvent[] => {
      const call = this.#open.get(toolCallId);
      if (!call) return [];
      this.#open.delete(toolCallId);
      const end = { type: "tool.completed", toolCallId, output } as const;
      if (is_error) {
        const status = statusOf(meta?.find(({ id }) => id === toolCallId)?.non_execution_kind);
        // The exit code is only in the text.
        const exitCode = kindOf(call.name) === "command" ? /^Exit code (\d+)/.exec(output ?? "")?.[1] : undefined;
        return [{ ...end, status, ...(exitCode && { exitCode: Number(exitCode) }) }];
      }
      const steps = this.#tasks.apply(call.name, call.input, result);
      return [
        ...fileChange(toolCallId, call.name, call.input, result, this.#cwd),
        ...(steps ? [{ type: "plan.updated", steps } as const] : []),
        { ...end, status: "completed" },
      ];
    });
  }
}

/** Claude Code calls a tool that an interrupt stopped `user-rejected`, and one that we denied `permission-rule`. */
function statusOf(notRunBecause: string | undefined): Status {
  if (notRunBecause === "permission-rule") return "denied";
  return /^(user-rejected|interrupted|cancelled)$/.test(notRunBecause ?? "") ? "interrupted" : "failed";
}

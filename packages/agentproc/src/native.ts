import { isDeepStrictEqual } from "node:util";
import type { RunOptions } from "@drover/backend";
import type { Driver, DriverOptions, Environment, SessionEvent } from "@drover/core";
import type { TurnHooks } from "@drover/driver-agentproc";
import { z } from "zod";

/** The executors that are Drover's own drivers. Each is loaded on demand, and reads its knobs from the agent's `env`. */
export const natives = new Map<string, (options: DriverOptions, env: Environment) => Promise<Driver>>([
  [
    "claude-code",
    async (options, { CLAUDE_MODEL, CLAUDE_DISALLOW_TOOLS = "AskUserQuestion" }) => {
      const { claude } = await import("@drover/driver-claude");
      const args = CLAUDE_DISALLOW_TOOLS.trim() ? [`--disallowedTools=${CLAUDE_DISALLOW_TOOLS}`] : [];
      return claude({ ...options, model: CLAUDE_MODEL || undefined, args });
    },
  ],
  [
    "codex",
    async (options, { CODEX_MODEL }) => {
      const { codex } = await import("@drover/driver-codex");
      return codex({ ...options, model: CODEX_MODEL || undefined });
    },
  ],
]);

const inputSchema = z.record(z.string(), z.unknown());

/** The options of `run` that report a native driver's turn as an AgentProc agent's. */
export function listenTo(hooks: TurnHooks): RunOptions<undefined> {
  const toolNames = new Map<string | undefined, string>();

  function onEvent(event: SessionEvent): void {
    if (event.type === "raw") hooks.onLine?.(event.line);
    else if (event.type === "notice" && event.level === "warning") hooks.onWarning?.(event.message);
    else if (event.type === "session.bound" && event.resumable) hooks.onSession?.(event.agentSessionId);
    else if (event.type === "tool.started") toolNames.set(event.toolCallId, event.name);
    // Whole messages and not deltas: a chat bridge posts each partial by itself.
    else if (event.type === "message.completed" && event.text && !event.parentToolCallId) hooks.onPartial?.(event.text);
  }

  return {
    raw: hooks.onLine !== undefined,
    onEvent,
    async approve({ id, kind, title, toolCallId, input: given }, { signal }) {
      const input = inputSchema.safeParse(given).data ?? { input: given };
      const tool_name = toolNames.get(toolCallId) ?? kind;
      const request = { request_id: id, tool_name, input, description: title, tool_use_id: toolCallId };
      const answer = await hooks.onPermission?.(request, signal);
      if (answer?.behavior !== "allow" || signal.aborted) return "deny";
      if (isDeepStrictEqual(answer.updated_input ?? input, input)) return "allow";
      hooks.onWarning?.(`This executor cannot take an updated_input, so the request for ${tool_name} is denied.`);
      return "deny";
    },
  };
}

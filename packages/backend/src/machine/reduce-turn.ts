import {
  addUsage,
  type ApprovalRequest,
  type EventOf,
  type SessionEvent,
  truncate,
  type TurnOptions,
} from "@drover/core";
import { isCostPartial } from "./budget.ts";
import { isSameAction } from "./continuation.ts";
import type { OpenTool, PendingApproval, RunningTurn } from "./state.ts";

/**
 * An agent can talk without end, so the text kept for an early result is bounded. The log has all of it. Earlier blocks
 * get little room: under a flood, what lingers here outlives the young heap and piles up in the old one.
 */
const maxSaid = { blocks: 64, characters: 1024 * 1024, earlier: 16 * 1024 };

/** A turn at its start. One that tells the agent a decision starts with that grant or that denial. */
export function beginTurn(id: string, options: TurnOptions, startedAt: string): RunningTurn {
  const turn = { id, options, startedAt, said: [], tools: [], denied: [] };
  const { request, decision } = options.continues ?? {};
  if (!request) return turn;
  return decision === "allow" ? { ...turn, grant: request } : deny(turn, request);
}

/** The part of `reduce` that concerns the running turn. */
export function reduceTurn(turn: RunningTurn, event: SessionEvent, approvals: readonly PendingApproval[]): RunningTurn {
  switch (event.type) {
    case "text.delta":
    case "message.completed":
      return event.parentToolCallId === undefined ? { ...turn, said: say(turn.said, event) } : turn;
    case "message.discarded":
      return { ...turn, said: turn.said.filter((block) => block.messageId !== event.messageId) };
    case "tool.started": {
      const { toolCallId: id, kind, name, title = name, input, parentToolCallId } = event;
      return { ...turn, tools: [...turn.tools, { id, kind, title, input, parentToolCallId }] };
    }
    case "tool.updated": {
      const update = (tool: OpenTool): OpenTool =>
        tool.id === event.toolCallId
          ? { ...tool, title: event.title ?? tool.title, input: event.input ?? tool.input }
          : tool;
      return { ...turn, tools: turn.tools.map(update) };
    }
    case "tool.completed": {
      const tool = turn.tools.find(({ id }) => id === event.toolCallId);
      const rest = { ...turn, tools: turn.tools.filter((open) => open !== tool) };
      const listed = turn.denied.some(({ toolCallId }) => toolCallId === event.toolCallId);
      return tool && event.status === "denied" && !listed ? deny(rest, refusedByAgent(tool)) : rest;
    }
    case "turn.baseline":
      return { ...turn, options: { ...turn.options, baseline: event.baseline } };
    case "approval.requested":
      return turn.grant && isSameAction(turn.grant, event.request) ? { ...turn, grant: undefined } : turn;
    case "approval.resolved": {
      const pending = approvals.find(({ request }) => request.id === event.approvalId);
      return pending && event.decision === "deny" ? deny(turn, pending.request) : turn;
    }
    case "usage":
      return {
        ...turn,
        usage: addUsage(turn.usage, event.usage),
        sinceHandoff: turn.sinceHandoff && addUsage(turn.sinceHandoff, event.usage),
      };
    case "session.handoff":
      return { ...turn, sinceHandoff: {}, isCostPartial: isCostPartial(turn) };
    default:
      return turn;
  }
}

function say(said: RunningTurn["said"], event: EventOf<"text.delta" | "message.completed">): RunningTurn["said"] {
  const { messageId } = event;
  const known = said.find((block) => block.messageId === messageId);
  const before = event.type === "text.delta" ? (known?.text ?? "") : "";
  if (before.length >= maxSaid.characters - 1) return said;

  const block = { messageId, text: truncate(before + event.text, maxSaid.characters) };
  const blocks = known ? said.map((other) => (other === known ? block : other)) : [...said, block];
  let characters = blocks.slice(0, -1).reduce((sum, { text }) => sum + text.length, 0);
  while (blocks.length > maxSaid.blocks || characters > maxSaid.earlier) characters -= blocks.shift()!.text.length;
  return blocks;
}

function deny(turn: RunningTurn, request: ApprovalRequest): RunningTurn {
  return { ...turn, denied: [...turn.denied, request] };
}

/** An action that the agent's own policy refused, without asking us. */
function refusedByAgent({ id, kind, title, input = null }: OpenTool): ApprovalRequest {
  const shared = kind === "command" || kind === "edit" || kind === "fetch" || kind === "tool";
  return { id, kind: shared ? kind : "other", title, input, toolCallId: id };
}

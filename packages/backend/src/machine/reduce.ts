import { addUsage, headline, type SessionEvent } from "@drover/core";
import { reduceTurn } from "./reduce-turn.ts";
import type { SessionState } from "./state.ts";

/** Applies one stored event. This is the only way in which a session's state changes, live and on restore alike. */
export function reduce(before: SessionState, event: SessionEvent): SessionState {
  const stamps = { seq: event.seq, createdAt: before.createdAt || event.at, updatedAt: event.at };
  const state: SessionState =
    before.phase === "running" && event.turnId === before.turn.id
      ? { ...before, ...stamps, turn: reduceTurn(before.turn, event, before.approvals) }
      : { ...before, ...stamps };

  switch (event.type) {
    case "session.opened":
      return { ...(state.phase === "closed" ? { ...state, ...idle } : state), settings: event.settings };
    case "session.closed":
      return { ...state, phase: "closed", turn: undefined };
    case "session.bound":
      return { ...state, agent: { id: event.agentSessionId, resumable: event.resumable } };
    case "turn.queued": {
      const words = event.input.find((part) => part.type === "text")?.text;
      return { ...state, queue: [...state.queue, event.turnId], title: state.title ?? (words && headline(words)) };
    }
    case "turn.started": {
      const turn = { id: event.turnId, said: [], tools: [], denied: [] };
      return { ...state, phase: "running", turn, queue: without(state.queue, event.turnId) };
    }
    case "turn.ended": {
      const ended = { ...state, queue: without(state.queue, event.turnId), turns: state.turns + 1 };
      return state.turn?.id === event.turnId ? { ...ended, ...idle, lastStatus: event.result.status } : ended;
    }
    case "approval.requested":
      return { ...state, approvals: [...state.approvals, { request: event.request, turnId: event.turnId }] };
    case "approval.resolved":
      return { ...state, approvals: state.approvals.filter(({ request }) => request.id !== event.approvalId) };
    case "usage":
      return { ...state, usage: addUsage(state.usage, event.usage) };
    default:
      return state;
  }
}

const idle = { phase: "idle", turn: undefined } as const;

function without(queue: readonly string[], turnId: string): string[] {
  return queue.filter((id) => id !== turnId);
}

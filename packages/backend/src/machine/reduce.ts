import { addUsage, headline, type SessionEvent } from "@drover/core";
import { park } from "./continuation.ts";
import { beginTurn, reduceTurn } from "./reduce-turn.ts";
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
    case "session.handoff":
      return { ...state, handedTo: event.to, agent: undefined };
    case "session.spare":
      return { ...state, spareId: event.spareId };
    case "session.bound": {
      const { agentSessionId: id, resumable, forkPoint } = event;
      return { ...state, agent: { id, resumable, ...(forkPoint && { forkPoint }) } };
    }
    case "turn.queued": {
      const words = event.input.find((part) => part.type === "text")?.text;
      const queue = [...state.queue, { id: event.turnId, options: event.options }];
      return { ...state, queue, title: state.title ?? (words && headline(words)) };
    }
    case "turn.started": {
      const options = state.queue.find(({ id }) => id === event.turnId)?.options ?? {};
      const turn = beginTurn(event.turnId, options, event.at);
      return { ...state, phase: "running", turn, queue: without(state.queue, event.turnId) };
    }
    case "turn.ended": {
      const { turn } = state;
      const ended = { ...state, queue: without(state.queue, event.turnId), turns: state.turns + 1 };
      if (turn?.id !== event.turnId) return ended;
      const approvals = state.approvals.map((pending) =>
        pending.turnId === turn.id ? { ...pending, turnId: undefined, parked: park(turn, pending.askedAt) } : pending,
      );
      const agent = state.agent?.resumable === false ? { ...state.agent, wasPrompted: true as const } : state.agent;
      return { ...ended, ...idle, agent, approvals, lastStatus: event.result.status };
    }
    case "steer.requested":
      return { ...state, steers: [...state.steers, { id: event.steerId, turnId: event.turnId }] };
    case "steer.resolved":
      return { ...state, steers: without(state.steers, event.steerId) };
    case "approval.requested": {
      const pending = { request: event.request, askedAt: event.at, turnId: event.turnId };
      return { ...state, approvals: [...state.approvals, pending] };
    }
    case "question.asked": {
      const { question, at: askedAt, turnId } = event;
      const request = {
        id: question.id,
        kind: "other",
        title: "",
        input: null,
        expiresAt: question.expiresAt,
      } as const;
      return { ...state, approvals: [...state.approvals, { request, question, askedAt, turnId }] };
    }
    case "approval.resolved":
    case "question.answered": {
      const id = event.type === "approval.resolved" ? event.approvalId : event.questionId;
      return { ...state, approvals: state.approvals.filter(({ request }) => request.id !== id) };
    }
    case "usage":
      return { ...state, usage: addUsage(state.usage, event.usage) };
    default:
      return state;
  }
}

const idle = { phase: "idle", turn: undefined } as const;

function without<Item extends { id: string }>(items: readonly Item[], id: string): Item[] {
  return items.filter((item) => item.id !== id);
}

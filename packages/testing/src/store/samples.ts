import type { Checkpoint, EventBody, SessionEvent, SessionInfo } from "@drover/core";

/** A time that grows with `seconds`. */
export function time(seconds: number): string {
  return new Date(Date.UTC(2030, 0, 1, 0, 0, seconds)).toISOString();
}

/** The event number `seq`, which happened at `time(seq)`. */
export function event(sessionId: string, seq: number, body: EventBody = delta(`text ${seq}`)): SessionEvent {
  return { ...body, seq, at: time(seq), sessionId };
}

/** The events numbered from `from` to `to`. */
export function events(sessionId: string, from: number, to: number): SessionEvent[] {
  return range(from, to).map((seq) => event(sessionId, seq));
}

/** The numbers from `from` to `to`. */
export function range(from: number, to: number): number[] {
  return Array.from({ length: to - from + 1 }, (_, index) => from + index);
}

/** A piece of the agent's text. */
export function delta(text: string): EventBody {
  return { type: "text.delta", messageId: "m", text };
}

/** The event that accepts a turn. */
export function queued(turnId: string): EventBody {
  return { type: "turn.queued", turnId, origin: "user", input: [], options: {} };
}

/** The event that ends a turn. */
export function ended(turnId: string): EventBody {
  return {
    type: "turn.ended",
    turnId,
    result: { status: "completed", text: "", turnId, sessionId: "s", driver: "claude", denied: [] },
  };
}

/** A checkpoint as of the event `lastSeq`. */
export function checkpoint(id: string, lastSeq: number, info: Partial<SessionInfo> = {}): Checkpoint {
  return {
    info: {
      id,
      status: "idle",
      driver: "claude",
      cwd: "/work",
      access: "read-only",
      createdAt: time(0),
      updatedAt: time(lastSeq),
      lastSeq,
      turns: 0,
      queuedTurnIds: [],
      approvals: 0,
      ...info,
    },
    state: { lastSeq, nested: [null, true, 1.5, "\0\ud800"] },
  };
}

import type { SendOptions, Session, SessionOptions, Turn } from "@drover/backend";
import type { ApprovalRequest, Delivery, Message, Question, SessionEvent, SessionInfo } from "@drover/core";
import { encodeInput, encodeSchema, newId, segment } from "./encode.ts";
import { type ClientEventsOptions, follow } from "./follow.ts";
import { remoteTurn } from "./remote-turn.ts";
import type { Transport } from "./transport.ts";

/** The library's `Session`, over HTTP. */
export interface RemoteSession extends Session {
  events(options?: ClientEventsOptions): AsyncIterable<SessionEvent>;
  fork(options?: Omit<SessionOptions, "driver" | "resume">): Promise<RemoteSession>;
}

/** A handle on a session that exists. Only a call whose repeat changes nothing is marked `idempotent`. */
export function remoteSession(transport: Transport, id: string): RemoteSession {
  const path = `/sessions/${segment(id)}`;
  const get = <Reply>(tail: string): Promise<Reply> => transport.call(path + tail);
  const post = <Reply = void>(tail: string, body = {}): Promise<Reply> => transport.call(path + tail, { body });
  const close = (): Promise<void> => transport.call(`${path}/close`, { body: {}, idempotent: true });

  async function settle<Output>(
    tail: string,
    body: object,
    { output }: SendOptions<Output> = {},
  ): Promise<Turn<Output> | undefined> {
    const { turnId } = await post<{ turnId?: string }>(tail, body);
    return turnId ? remoteTurn(transport, id, turnId, output) : undefined;
  }

  return {
    id,
    async send(input, { id: turnId = newId(), output, signal, ...plain } = {}) {
      // Once it is posted, the agent could act before a cancel arrives.
      signal?.throwIfAborted();
      const turn = remoteTurn(transport, id, turnId, output);
      const body = { ...plain, id: turnId, input: encodeInput(input), outputSchema: output && encodeSchema(output) };
      await transport.call(`${path}/turns`, { body, idempotent: true });
      if (signal) cancelOn(signal, turn);
      return turn;
    },
    async turn(turnId, { output } = {}) {
      await get(`/turns/${segment(turnId)}?waitMs=0`);
      return remoteTurn(transport, id, turnId, output);
    },
    async steer(input) {
      const body = { input: encodeInput(input) };
      const { delivery, turnId } = await post<{ delivery: Delivery; turnId?: string }>("/steer", body);
      return turnId ? { delivery, turn: remoteTurn(transport, id, turnId) } : { delivery };
    },
    approvals: async () => (await get<{ approvals: ApprovalRequest[] }>("/approvals")).approvals,
    decide: async (approvalId, decision, options) => settle(`/approvals/${segment(approvalId)}`, { decision }, options),
    questions: async () => (await get<{ questions: Question[] }>("/questions")).questions,
    answer: async (questionId, answer, options) => settle(`/questions/${segment(questionId)}`, { answer }, options),
    handoff: (driver) => post("/handoff", { driver }),
    events: (options = {}) => follow(transport, `${path}/events`, options),
    info: () => get(""),
    history: async () => (await get<{ messages: Message[] }>("/history")).messages,
    async fork({ signal, ...body } = {}) {
      return remoteSession(transport, (await transport.call<SessionInfo>(`${path}/fork`, { body, signal })).id);
    },
    snapshot: () => get("/snapshot"),
    interrupt: () => post("/interrupt"),
    release: () => transport.call(`${path}/release`, { body: {}, idempotent: true }),
    close,
    [Symbol.asyncDispose]: close,
  };
}

function cancelOn(signal: AbortSignal, turn: Turn): void {
  const cancel = (): void => void turn.cancel().catch(() => {});
  if (signal.aborted) return cancel();
  signal.addEventListener("abort", cancel);
  const unlisten = (): void => signal.removeEventListener("abort", cancel);
  turn.result.then(unlisten, unlisten);
}

import { addUsage, type AgentEvent, truncate } from "@drover/core";
import type { TurnHooks, TurnReport } from "./options.ts";
import { toUsage, type WireUsage } from "./wire.ts";

/** What one line of output adds to a turn. Of all but `partial`, a turn keeps the first. */
export interface Said {
  /** A piece of the answer or, with the role `thinking`, of reasoning. */
  readonly partial?: string;
  readonly role?: string;
  /** The whole answer. */
  readonly final?: string;
  readonly sessionId?: string;
  /** Fails the turn, even if it is empty. */
  readonly error?: string;
  /** What the whole turn used. */
  readonly usage?: WireUsage;
}

/** What a program has said in one turn. */
export interface Transcript {
  readonly add: (said: Said) => void;
  /** The partials of the answer so far, joined. */
  readonly streamed: () => string;
  readonly heard: () => Omit<TurnReport, "exit">;
  /** Ends a turn that succeeded, and gives its answer. */
  readonly complete: () => string;
}

/** Applies the protocol's rules of precedence, and reports what counts as events. It does no I/O. */
export function openTranscript(
  emit: (event: AgentEvent) => void,
  hooks: TurnHooks,
  isId: (id: string) => boolean,
): Transcript {
  let result: string | undefined;
  let error: string | undefined;
  let sessionId: string | undefined;
  let usage: WireUsage | undefined;
  let lastIgnoredId: string | undefined;
  let streamed = "";

  function add(said: Said): void {
    if (said.sessionId) bind(said.sessionId);
    if (said.usage && !usage) {
      usage = said.usage;
      emit({ type: "usage", usage: addUsage(undefined, toUsage(usage)) });
    }
    if (error !== undefined) return;
    if (said.partial) stream(said.partial, said.role);
    error = said.error;
    if (error === undefined) result ??= said.final;
    else hooks.onError?.(error);
  }

  function bind(id: string): void {
    if (id === sessionId || id === lastIgnoredId) return;
    if (sessionId === undefined && isId(id)) {
      sessionId = id;
      emit({ type: "session.bound", agentSessionId: id, resumable: true });
      hooks.onSession?.(id);
      return;
    }
    lastIgnoredId = id;
    const fault = isId(id) ? "conflicts with the first one" : "is invalid";
    const message = `The session id ${JSON.stringify(truncate(id, 200))} ${fault}, and is ignored.`;
    emit({ type: "notice", level: "warning", message });
  }

  function stream(text: string, role: string | undefined): void {
    if (role === "thinking") {
      emit({ type: "reasoning.delta", messageId: "thinking", text });
    } else {
      streamed += text;
      emit({ type: "text.delta", messageId: "partials", text });
    }
    hooks.onPartial?.(text, role);
  }

  function complete(): string {
    if (streamed) emit({ type: "message.completed", messageId: "partials", text: streamed });
    // A program that streams may repeat all of it as its result, or only its last message, or nothing.
    if (result && !streamed.endsWith(result)) {
      emit({ type: "text.delta", messageId: "result", text: result });
      emit({ type: "message.completed", messageId: "result", text: result });
    }
    return result || streamed;
  }

  return { add, complete, streamed: () => streamed, heard: () => ({ result, error, sessionId, usage }) };
}

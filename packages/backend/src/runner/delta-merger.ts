import type { AgentEvent } from "@drover/core";

type Delta = Extract<AgentEvent, { type: `${string}.delta` }>;

/**
 * Joins the deltas of one block that arrive in the same read, since storing each alone would cost several times what
 * parsing it does. A delta is held only until the current call stack unwinds, never on a timer.
 */
export class DeltaMerger {
  readonly #deliver: (event: AgentEvent, turnId?: string) => void;
  #held?: Delta;
  #text = "";
  #turnId?: string;

  constructor(deliver: (event: AgentEvent, turnId?: string) => void) {
    this.#deliver = deliver;
  }

  push(event: AgentEvent, turnId?: string): void {
    const held = this.#held;
    if (held?.type === event.type && this.#turnId === turnId && blockOf(held) === blockOf(event)) {
      this.#text += event.text;
      return;
    }
    this.flush();
    if (!isDelta(event)) return this.#deliver(event, turnId);
    this.#held = event;
    this.#text = event.text;
    this.#turnId = turnId;
    queueMicrotask(() => this.flush());
  }

  /** Delivers what is held. Call it before anything that must come after it in the log. */
  flush(): void {
    if (!this.#held) return;
    const merged = { ...this.#held, text: this.#text };
    this.#held = undefined;
    this.#text = "";
    this.#deliver(merged, this.#turnId);
  }
}

function isDelta(event: AgentEvent): event is Delta {
  return event.type.endsWith(".delta");
}

function blockOf(delta: Delta): string {
  return "messageId" in delta ? delta.messageId : delta.toolCallId;
}

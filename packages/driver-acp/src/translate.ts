import type { DeltaSpec } from "@drover/acp-transport-stdio";
import { type AgentEvent, truncate } from "@drover/core";
import type { Fields, Quirks } from "./preset.ts";
import { type CallContext, ToolCalls } from "./tool-calls.ts";
import { dig, isFields, planEntries, textAt, textOf } from "./wire.ts";

/** What a translator works with. */
export interface TranslatorContext extends CallContext {
  readonly redact: (text: string) => string;
  readonly isNotice?: Quirks["isNotice"];
}

interface Block {
  readonly id: string;
  /** The agent's id for the message, which several blocks may share. */
  readonly source: unknown;
}

/** Turns the updates of one turn, or of the time between two, into events. It does no I/O. */
export class Translator {
  readonly tools: ToolCalls;
  /** The error that the agent reported, if no text followed it. */
  error?: string;
  /** The `_meta` of each `session_info_update`. */
  readonly sessionMeta: Fields[] = [];

  readonly #context: TranslatorContext;
  #message?: Block;
  #text = "";
  #lastMessage = "";
  #thought?: Block;
  #blocks = 0;

  /** @param previous - The translator before this one, whose tool calls may still get late updates. */
  constructor(context: TranslatorContext, previous?: Translator) {
    this.#context = context;
    const emit = (event: AgentEvent): void => {
      if (event.type === "tool.started") this.#closeBlocks();
      context.emit(event);
    };
    this.tools = new ToolCalls({ ...context, emit }, previous?.tools);
  }

  /** The last message that is not blank. */
  get answer(): string {
    return this.#text.trim() === "" ? this.#lastMessage : this.#text;
  }

  /** Whether no text followed the last tool call. */
  get endedOnTool(): boolean {
    return this.tools.wereUsed && this.#text.trim() === "";
  }

  /** Takes one update. Kinds that say nothing about the turn, such as echoes and menus, are passed over. */
  push(update: Fields): void {
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        return this.#say(update);
      case "agent_thought_chunk":
        return this.#think(update);
      case "tool_call":
      case "tool_call_update":
        return void this.tools.update(update, update.sessionUpdate === "tool_call");
      case "plan":
        return this.#plan(update.entries);
      case "plan_update":
        return this.#plan(dig(update, "plan", "entries") ?? [{ content: dig(update, "plan", "content") }]);
      case "plan_removed":
        return this.#plan([]);
      case "notice":
        return this.#report(update);
      case "compaction_update":
        if (update.status === "completed") this.notice("info", "The agent compacted the conversation.");
        if (update.status === "failed") this.notice("warning", `Compaction failed. ${textAt(update, "error") ?? ""}`);
        return;
      case "session_info_update":
        if (isFields(update._meta)) this.sessionMeta.push(update._meta);
    }
  }

  /** Withdraws the open message if `error` quotes it: some agents send a failure as the model's words too. */
  discardIfIn(error: string): void {
    const start = this.#context.redact(this.#text).trim().slice(0, 200);
    // A short answer could be in an error by chance.
    if (start.length >= 12 && error.includes(start)) this.discard();
  }

  /** Withdraws the open message, if there is one. */
  discard(): void {
    if (this.#message) this.#context.emit({ type: "message.discarded", messageId: this.#message.id });
    this.#message = this.#thought = undefined;
    this.#text = "";
  }

  /** Closes what is still open. */
  end(): void {
    this.#closeBlocks();
    this.tools.end();
  }

  /** Reports something that is not part of the answer. */
  notice(level: "info" | "warning", text: string): void {
    this.#context.emit({ type: "notice", level, message: truncate(this.#context.redact(text.trim()), 2000) });
  }

  // This runs for every delta, so it checks its few fields by hand.
  #say(update: Fields): void {
    const text = textOf(update.content);
    if (!text) return;
    if (this.#context.isNotice?.(text, update)) return this.notice("warning", text);
    if (!continues(this.#message, update)) {
      this.#closeBlocks();
      this.#message = this.#open(update);
    }
    this.#text += text;
    this.#thought = this.error = undefined;
    this.#context.emit({ type: "text.delta", messageId: this.#message.id, text });
  }

  #think(update: Fields): void {
    const text = textOf(update.content);
    if (!text) return;
    if (!continues(this.#thought, update)) this.#thought = this.#open(update);
    this.#context.emit({ type: "reasoning.delta", messageId: this.#thought.id, text });
  }

  #open({ messageId }: Fields): Block {
    return { id: `${this.#context.idPrefix}block-${++this.#blocks}`, source: messageId };
  }

  #closeBlocks(): void {
    const text = this.#text;
    if (this.#message) this.#context.emit({ type: "message.completed", messageId: this.#message.id, text });
    this.#lastMessage = this.answer;
    this.#message = this.#thought = undefined;
    this.#text = "";
  }

  #plan(entries: unknown): void {
    const steps = planEntries.parse(entries)?.map(({ content, status }) => ({ text: content, status }));
    if (steps) this.#context.emit({ type: "plan.updated", steps });
  }

  #report(update: Fields): void {
    const text = [textAt(update, "title"), textAt(update, "description")].filter(Boolean).join(": ");
    if (text === "") return;
    if (update.severity === "error") this.error = text;
    this.notice(update.severity === "info" ? "info" : "warning", text);
  }
}

/** The lines that only add to a message or a thought. */
export const deltas: DeltaSpec = {
  textField({ id, method, params }) {
    const kind = id === undefined && method === "session/update" && dig(params, "update", "sessionUpdate");
    const isChunk = kind === "agent_message_chunk" || kind === "agent_thought_chunk";
    return isChunk && dig(params, "update", "content", "type") === "text" ? "text" : undefined;
  },
};

function continues(block: Block | undefined, { messageId }: Fields): block is Block {
  return block !== undefined && (messageId ?? block.source) === block.source;
}

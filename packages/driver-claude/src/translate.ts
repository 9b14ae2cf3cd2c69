import { randomUUID } from "node:crypto";
import type { AgentEvent, Usage } from "@drover/core";
import type { DeltaSpec } from "@drover/process";
import type { ToolCalls } from "./tool-calls.ts";
import { UsageMeter } from "./usage.ts";
import {
  type Assistant,
  type CallUsage,
  callUsageSchema,
  type Frame,
  isFrame,
  type Result,
  type User,
} from "./wire.ts";

/** A block that is streaming. For a tool call, `id` is the call's. */
interface Block {
  readonly type: "text" | "thinking" | "tool_use";
  readonly id: string;
  readonly index: unknown;
  text: string;
}

/**
 * Turns Claude Code's output into events. It does no I/O.
 *
 * The main agent's blocks come twice: as stream events, then whole in an `assistant` message. A subagent's blocks, and
 * those of a call that fell back from streaming, come only whole.
 */
export class Translator {
  readonly #emit: (event: AgentEvent) => void;
  readonly #tools: ToolCalls;
  readonly #meter = new UsageMeter();
  /** The model call that is streaming, and its blocks that have not come whole yet. */
  #call: { id?: unknown; usage?: CallUsage; blocks: Block[] } = { blocks: [] };
  /** One turn of the host's can span several processes, whose ids must differ. */
  readonly #idPrefix = randomUUID();
  #blockCount = 0;

  constructor(tools: ToolCalls, emit: (event: AgentEvent) => void) {
    this.#tools = tools;
    this.#emit = emit;
  }

  /** Takes one of the main agent's stream events. */
  stream(event: Frame): void {
    if (event.type === "content_block_delta") {
      if (isFrame(event.delta)) this.#delta(event.index, event.delta);
    } else if (event.type === "content_block_start" && isFrame(event.content_block)) {
      this.#startBlock(event.index, event.content_block);
    } else if (event.type === "message_start" && isFrame(event.message)) {
      this.#abandon();
      this.#meter.forget();
      this.#call = { id: event.message.id, usage: callUsageSchema.parse(event.message.usage), blocks: [] };
    } else if (event.type === "message_delta") {
      const final = Object.entries(callUsageSchema.parse(event.usage) ?? {}).filter(([, figure]) => figure);
      this.#report(this.#meter.call(String(this.#call.id), { ...this.#call.usage, ...Object.fromEntries(final) }));
    }
  }

  /** Takes whole blocks. */
  assistant({ message, aborted }: Assistant, parent?: string): void {
    // Claude Code's own words about an error, which the result repeats.
    if (message.model === "<synthetic>") return;
    const streamed = parent === undefined && message.id === this.#call.id;
    if (parent === undefined && !streamed) this.#abandon();
    for (const block of message.content) {
      const begun = streamed ? this.#take(block.type) : undefined;
      if (block.type === "tool_use") this.#send(this.#tools.call(block.id, block.name, block.input, parent), parent);
      else if (block.type === "thinking") this.#catchUp("reasoning.delta", begun, block.thinking, parent);
      else {
        const messageId = this.#catchUp("text.delta", begun, block.text, parent);
        if (!aborted && block.text) this.#send({ type: "message.completed", messageId, text: block.text }, parent);
      }
    }
    if (!streamed && message.usage) this.#report(this.#meter.call(message.id, message.usage, parent), parent);
  }

  /** Takes tool results. */
  user(user: User, parent?: string): void {
    for (const event of this.#tools.finish(user)) this.#send(event, parent);
    for (const result of user.message.content) this.#meter.forget(result.tool_use_id);
  }

  /** Ends a turn. If it failed, text that was cut short stays, as what the agent had said. */
  result(result: Result): void {
    this.#call.blocks = this.#call.blocks.filter((block) => block.type === "tool_use" || !result.is_error);
    this.#abandon();
    this.#report(this.#meter.settle(result));
  }

  /** Withdraws the unfinished blocks of a call that is being made again. */
  #abandon(): void {
    for (const { type, id, text } of this.#call.blocks) {
      if (type === "tool_use") this.#emit(this.#tools.abandon(id));
      else if (text !== "") this.#emit({ type: "message.discarded", messageId: id });
    }
    this.#call = { blocks: [] };
  }

  #delta(index: unknown, delta: Frame): void {
    const block = this.#call.blocks.findLast((open) => open.index === index);
    const text = delta.text ?? delta.thinking ?? delta.partial_json;
    if (block === undefined || typeof text !== "string" || text === "") return;
    if (block.type === "tool_use") return this.#emit({ type: "tool.input.delta", toolCallId: block.id, text });
    block.text += text;
    this.#emit({ type: block.type === "text" ? "text.delta" : "reasoning.delta", messageId: block.id, text });
  }

  #startBlock(index: unknown, { type, id, name }: Frame): void {
    if (type === "text" || type === "thinking") {
      this.#call.blocks.push({ type, id: this.#nextId(), index, text: "" });
    } else if (type === "tool_use" && typeof id === "string" && typeof name === "string") {
      this.#call.blocks.push({ type, id, index, text: "" });
      this.#emit(this.#tools.announce(id, name));
    }
  }

  #take(type: Block["type"]): Block | undefined {
    const at = this.#call.blocks.findIndex((block) => block.type === type);
    return at === -1 ? undefined : this.#call.blocks.splice(at, 1)[0];
  }

  /** Makes a block's deltas add up to its whole text, and gives the id that they went under. */
  #catchUp(type: "text.delta" | "reasoning.delta", begun: Block | undefined, whole: string, parent?: string): string {
    if (begun && !whole.startsWith(begun.text)) {
      this.#emit({ type: "message.discarded", messageId: begun.id });
      return this.#catchUp(type, undefined, whole, parent);
    }
    const messageId = begun?.id ?? this.#nextId();
    const text = whole.slice(begun?.text.length);
    if (text !== "") this.#send({ type, messageId, text }, parent);
    return messageId;
  }

  #nextId(): string {
    return `${this.#idPrefix}:${++this.#blockCount}`;
  }

  #report(usage: Usage | undefined, parent?: string): void {
    if (usage) this.#send({ type: "usage", usage }, parent);
  }

  #send(event: AgentEvent, parentToolCallId: string | undefined): void {
    this.#emit(parentToolCallId === undefined ? event : { ...event, parentToolCallId });
  }
}

/** The lines that only add to a block's text. */
export const deltas: DeltaSpec = {
  textField({ type, event }) {
    const delta = type === "stream_event" && isFrame(event) && event.type === "content_block_delta" && event.delta;
    return isFrame(delta) ? ["text", "thinking", "partial_json"].find((field) => field in delta) : undefined;
  },
  stampField: "uuid",
};

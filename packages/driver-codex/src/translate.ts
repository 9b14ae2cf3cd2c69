import { type AgentEvent, DroverError, type PlanStep } from "@drover/core";
import type { DeltaSpec } from "@drover/process";
import { type ToolItem, toolCompleted, toolStarted } from "./tools.ts";
import { type Fields, type Item, planReport, read } from "./wire.ts";

interface Block {
  readonly messageId: string;
  text: string;
}

const stepStatus: Record<string, PlanStep["status"]> = { inProgress: "in_progress", completed: "completed" };

type DeltaType = "text.delta" | "reasoning.delta" | "tool.output.delta";

const deltaTypes = new Map<unknown, DeltaType>([
  ["item/agentMessage/delta", "text.delta"],
  ["item/reasoning/summaryTextDelta", "reasoning.delta"],
  ["item/reasoning/textDelta", "reasoning.delta"],
  ["item/commandExecution/outputDelta", "tool.output.delta"],
]);

/** The lines that only add to an item's text. */
export const deltas: DeltaSpec = {
  textField: ({ id, method }) => (id === undefined && deltaTypes.has(method) ? "delta" : undefined),
  stampField: "emittedAtMs",
};

/** Turns the output of one turn of one thread into events. It does no I/O. */
export class Translator {
  /** The tool calls that have started and not completed. */
  readonly tools = new Map<string, ToolItem>();
  /** The tool calls that the host refused. Codex reports some of them as failures. */
  readonly denied = new Set<string>();
  /** The last whole message. It is empty once a tool was called, and absent while the model has done nothing. */
  answer?: string;

  readonly #turnId: string;
  readonly #emit: (event: AgentEvent) => void;
  readonly #blocks = new Map<string, Block>();
  #blockCount = 0;

  constructor(turnId: string, emit: (event: AgentEvent) => void) {
    this.#turnId = turnId;
    this.#emit = emit;
  }

  /** Handles a notification that needs no routing, and says whether it was one. */
  stream(method: string, params: Fields): boolean {
    const type = deltaTypes.get(method);
    if (type) {
      this.#delta(type, params);
    } else if (method === "item/reasoning/summaryPartAdded") {
      if (params.summaryIndex !== 0) this.#delta("reasoning.delta", { ...params, delta: "\n\n" });
    } else if (method === "turn/plan/updated") {
      const { plan } = read(planReport, params, method);
      const steps = plan.map(({ step, status }) => ({ text: step, status: stepStatus[status] ?? "pending" }));
      this.#emit({ type: "plan.updated", steps });
    } else {
      return false;
    }
    return true;
  }

  itemStarted(item: Item): void {
    if (item.type === "userMessage" || item.type === "agentMessage" || item.type === "reasoning") return;
    const isNew = !this.tools.has(item.id);
    this.tools.set(item.id, item);
    this.answer ??= "";
    if (isNew) this.#emit(toolStarted(item));
  }

  itemCompleted(item: Item): void {
    if (item.type === "userMessage") return;
    if (item.type === "agentMessage") return this.#completeMessage(item.id, item.text);
    if (item.type === "reasoning") {
      const whole = [...item.summary, ...item.content].join("\n\n");
      if (!this.#blocks.has(item.id)) this.#append("reasoning.delta", item.id, whole);
      this.#blocks.delete(item.id);
      return;
    }
    // A search learns its query only at the end.
    if (item.type === "webSearch" && this.tools.has(item.id)) {
      const { title, input } = toolStarted(item);
      this.#emit({ type: "tool.updated", toolCallId: item.id, title, input });
    }
    this.itemStarted(item);
    this.tools.delete(item.id);
    for (const event of toolCompleted(item, this.denied.delete(item.id))) this.#emit(event);
  }

  /** Closes the open tool calls, which Codex leaves open when a turn is cut short. */
  interruptTools(): void {
    for (const toolCallId of this.tools.keys()) {
      this.#emit({
        type: "tool.completed",
        toolCallId,
        status: this.denied.has(toolCallId) ? "denied" : "interrupted",
      });
    }
    this.tools.clear();
  }

  /** Gives up the unfinished blocks, as Codex does without a word when it retries. */
  discard(): void {
    for (const { messageId } of this.#blocks.values()) this.#emit({ type: "message.discarded", messageId });
    this.#blocks.clear();
  }

  // This runs once per token, so it checks by hand what a schema would.
  #delta(type: DeltaType, { itemId, delta }: Fields): void {
    if (typeof itemId !== "string" || typeof delta !== "string") {
      throw new DroverError("protocol", "Codex sent a delta with no item or no text.");
    }
    if (type !== "tool.output.delta") this.#append(type, itemId, delta);
    else if (this.tools.has(itemId)) this.#emit({ type, toolCallId: itemId, text: delta });
  }

  #append(type: "text.delta" | "reasoning.delta", itemId: string, text: string): void {
    if (text === "") return;
    let block = this.#blocks.get(itemId);
    if (!block) {
      // An item's id comes from the provider, which may use it again in a retry.
      block = { messageId: `${this.#turnId}:${++this.#blockCount}`, text: "" };
      this.#blocks.set(itemId, block);
    }
    block.text += text;
    this.#emit({ type, messageId: block.messageId, text });
  }

  #completeMessage(itemId: string, text: string): void {
    const streamed = this.#blocks.get(itemId);
    if (streamed && !text.startsWith(streamed.text)) {
      this.#emit({ type: "message.discarded", messageId: streamed.messageId });
      this.#blocks.delete(itemId);
    }
    this.#append("text.delta", itemId, text.slice(this.#blocks.get(itemId)?.text.length));
    const block = this.#blocks.get(itemId);
    if (!block) return;
    this.#blocks.delete(itemId);
    this.answer = text;
    this.#emit({ type: "message.completed", messageId: block.messageId, text });
  }
}

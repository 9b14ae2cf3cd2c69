import { type Connection, type Deferred, deferred, within } from "@drover/core";
import { refusalOf, type Rpc } from "./rpc.ts";
import type { Item } from "./wire.ts";

/** What became of a steer. */
export type Delivery = Awaited<ReturnType<NonNullable<Connection["steer"]>>>;

interface Steer {
  readonly delivery: Deferred<Delivery>;
  readonly answered: Promise<void>;
  /** Codex has put it in the conversation, which is before the model is called. */
  isRecorded: boolean;
}

/** A steer that crossed the end of its turn is refused a few milliseconds after it. */
const refusalMs = 500;

/** The items that only a reply from the model starts. */
const replies = new Set<Item["type"]>(["agentMessage", "reasoning", "commandExecution", "fileChange", "mcpToolCall"]);

/** The messages added to one turn of a thread, each followed by its client id. */
export class Steers {
  readonly #rpc: Rpc;
  readonly #turn: { threadId: string; expectedTurnId: string };
  readonly #steers = new Map<unknown, Steer>();

  constructor(rpc: Rpc, threadId: string, turnId: string) {
    this.#rpc = rpc;
    this.#turn = { threadId, expectedTurnId: turnId };
  }

  /** Sends a message. That Codex accepts it proves nothing: an interrupt drops it without a word. */
  add(input: unknown[], clientUserMessageId: string): Promise<Delivery> {
    const delivery = deferred<Delivery>();
    const answer = deferred();
    this.#steers.set(clientUserMessageId, { delivery, answered: answer.promise, isRecorded: false });
    this.#rpc.call("turn/steer", { ...this.#turn, input, clientUserMessageId }, (error) => {
      if (refusalOf(error) !== undefined) delivery.resolve("rejected");
      answer.resolve();
    });
    return delivery.promise;
  }

  /** Takes an item that has started. A reply shows that the model has read all that was recorded before it. */
  note(item: Item): void {
    for (const [clientId, steer] of this.#steers) {
      if (item.type === "userMessage") steer.isRecorded ||= item.clientId === clientId;
      else if (steer.isRecorded && replies.has(item.type)) steer.delivery.resolve("injected");
    }
  }

  /** The turn is over. */
  end(): void {
    for (const { answered, delivery } of this.#steers.values()) {
      void within(refusalMs, answered).then(() => delivery.resolve("unknown"));
    }
    this.#steers.clear();
  }
}

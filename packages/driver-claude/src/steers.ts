import { randomUUID } from "node:crypto";
import { type Connection, type Deferred, deferred } from "@drover/core";
import type { UserMessage } from "./input.ts";
import { isFrame } from "./wire.ts";

/** What became of a steer. */
export type Delivery = Awaited<ReturnType<NonNullable<Connection["steer"]>>>;

/** How steers reach Claude Code. */
export interface SteerChannel {
  readonly send: (message: object) => void;
  readonly request: (request: object) => Promise<unknown>;
}

interface Steer {
  readonly delivery: Deferred<Delivery>;
  /** It is `started` once Claude Code has put it in the conversation, which is before the model is called. */
  state: "queued" | "started" | "over";
}

/** The messages added to one turn, each followed by its uuid. */
export class Steers {
  readonly #channel: SteerChannel;
  readonly #steers = new Map<unknown, Steer>();

  constructor(channel: SteerChannel) {
    this.#channel = channel;
  }

  /** Whether Claude Code still has one to answer. */
  get outstanding(): boolean {
    return [...this.#steers.values()].some(({ state }) => state !== "over");
  }

  /** Sends a message. */
  add(message: UserMessage): Promise<Delivery> {
    const uuid = randomUUID();
    const delivery = deferred<Delivery>();
    this.#steers.set(uuid, { delivery, state: "queued" });
    // A native message's own priority could cut the turn off, and Claude Code would ignore a uuid that it has seen.
    this.#channel.send({ ...message, uuid, priority: undefined });
    return delivery.promise;
  }

  /** Notes how far Claude Code has come with a message, and says whether it is one of these. */
  advance(uuid: unknown, state: "started" | "over"): boolean {
    const steer = this.#steers.get(uuid);
    if (steer && steer.state !== "over") steer.state = state;
    return steer !== undefined;
  }

  /** The model has begun a reply, so it has read all that is in the conversation. */
  confirm(): void {
    for (const { state, delivery } of this.#steers.values()) if (state === "started") delivery.resolve("injected");
  }

  /**
   * Takes back what is still queued. Only this answer proves that the model never gets a message: one that an interrupt
   * calls cancelled may already be in the record.
   */
  withdraw(): void {
    for (const [uuid, { state, delivery }] of this.#steers) {
      if (state !== "queued") continue;
      void this.#channel.request({ subtype: "cancel_async_message", message_uuid: uuid }).then(
        (answer) => isFrame(answer) && answer.cancelled === true && delivery.resolve("rejected"),
        () => {},
      );
    }
  }

  /** The turn is over. A withdrawal's answer that was read along with its end still counts. */
  end(): void {
    for (const { delivery } of this.#steers.values()) setImmediate(delivery.resolve, "unknown");
  }
}

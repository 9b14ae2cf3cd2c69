import { randomUUID } from "node:crypto";
import { DroverError } from "@drover/core";
import { z } from "zod";
import { type Address, addressKey, addressSchema } from "./address.ts";
import type { Records } from "./records.ts";

const agentSchema = z.object({
  /** Random, so that a name which is given out again inherits nothing. */
  id: z.string(),
  name: z.string(),
  tokenHash: z.string(),
  session: z.string().optional(),
  address: addressSchema.optional(),
});
const messageSchema = z.object({
  id: z.string(),
  from: z.string(),
  fromAddress: z.string().optional(),
  sentAt: z.string(),
  text: z.string(),
});

/** The holder of a token, as it is stored. */
export type Agent = z.output<typeof agentSchema>;

/** A message, as it is stored and fetched. */
export type Message = z.output<typeof messageSchema>;

/** What everyone may know of an agent. */
export interface AgentInfo {
  readonly name: string;
  /** `provider/host/socket/session`, once the agent has registered. */
  readonly address?: string;
}

/** The bounds of one inbox. */
export interface InboxLimits {
  readonly maxMessages: number;
  readonly maxMessageBytes: number;
}

const agentGroup = "agents";

/** Agents cut long tool results short, so a fetch stops before it has more than this. */
const pageBytes = 32 * 1024;

/** Agents and their messages. A change is stored before it takes effect. The caller makes one call at a time. */
export class Mailroom {
  readonly #records: Records;
  readonly #limits: InboxLimits;
  readonly #byName = new Map<string, Agent>();
  /** The ids of the waiting messages, oldest first, by the id of their agent. */
  readonly #waiting = new Map<string, Set<string>>();
  #latestMs = 0;

  constructor(records: Records, limits: InboxLimits) {
    this.#records = records;
    this.#limits = limits;
  }

  /** Takes up what the store holds, and finishes any removal that a crash cut short. */
  async load(): Promise<void> {
    const places = await this.#records.places();
    for (const { id } of places.filter(({ group }) => group === agentGroup)) {
      const agent = await this.#records.get(id, agentSchema);
      if (agent) this.#remember(agent);
    }
    for (const { id, group, at } of places.filter((place) => place.group !== agentGroup)) {
      if (!this.#waiting.get(group)?.add(id)) await this.#records.remove(id);
      this.#latestMs = Date.parse(at);
    }
  }

  agents(): Agent[] {
    return [...this.#byName.values()];
  }

  /** Adds an agent, or gives a known one a new token. */
  admit(name: string, tokenHash: string, session: string | undefined): Promise<void> {
    const known = this.#byName.get(name);
    return this.#save({ id: randomUUID(), ...known, name, tokenHash, session: session ?? known?.session });
  }

  /** Removes an agent and its messages, and says whether there was one. */
  async remove(name: string): Promise<boolean> {
    const agent = this.#byName.get(name);
    if (!agent) return false;
    await this.#records.remove(agent.id);
    this.#byName.delete(name);
    await this.acknowledge(agent, [...this.#inbox(agent)]);
    return this.#waiting.delete(agent.id);
  }

  async register(agent: Agent, address: Address): Promise<AgentInfo> {
    const key = addressKey(address);
    const holder = this.#find(key);
    if (holder && holder.id !== agent.id)
      throw new DroverError("invalid_options", `Another agent has the address ${key}.`);
    await this.#save({ ...agent, address });
    return { name: agent.name, address: key };
  }

  /** Stores a message for the agent with the name or address `to`. */
  async send(sender: Agent, to: string, text: string): Promise<{ recipient: Agent; message: Message }> {
    const { maxMessages, maxMessageBytes } = this.#limits;
    const recipient = this.#find(to);
    if (!recipient) throw new DroverError("session_not_found", "No agent has that name or address. See list_agents.");
    if (recipient.id === sender.id) throw new DroverError("invalid_options", "An agent cannot send to itself.");
    if (Buffer.byteLength(text) > maxMessageBytes) {
      throw new DroverError("too_large", `A message can have ${maxMessageBytes} bytes. Send a file's path instead.`);
    }
    if (this.#inbox(recipient).size >= maxMessages) {
      throw new DroverError(
        "queue_full",
        `${recipient.name} has ${maxMessages} unacknowledged messages. Try again later.`,
      );
    }
    // The store orders by time, so no two messages share one, even if the clock steps back.
    this.#latestMs = Math.max(Date.now(), this.#latestMs + 1);
    const [id, sentAt] = [randomUUID(), new Date(this.#latestMs).toISOString()];
    const message = { id, from: sender.name, fromAddress: describeAgent(sender).address, sentAt, text };
    await this.#records.put({ id, group: recipient.id, at: sentAt }, message);
    this.#inbox(recipient).add(id);
    return { recipient, message };
  }

  /** The oldest messages, at least one if there is any, and how many more wait. */
  async fetch(agent: Agent): Promise<{ messages: Message[]; more: number }> {
    const inbox = this.#inbox(agent);
    const messages: Message[] = [];
    let bytes = 0;
    for (const id of inbox) {
      const message = await this.#records.get(id, messageSchema);
      // A memory store that is full forgets its oldest logs.
      if (!message) inbox.delete(id);
      else if ((bytes += Buffer.byteLength(JSON.stringify(message))) > pageBytes && messages.length > 0) break;
      else messages.push(message);
    }
    return { messages, more: inbox.size - messages.length };
  }

  /** Removes those of the messages that are in this agent's inbox, and gives their ids. */
  async acknowledge(agent: Agent, ids: readonly string[]): Promise<string[]> {
    const inbox = this.#inbox(agent);
    const own = [...new Set(ids)].filter((id) => inbox.has(id));
    for (const id of own) {
      await this.#records.remove(id);
      inbox.delete(id);
    }
    return own;
  }

  #find(nameOrKey: string): Agent | undefined {
    return this.#byName.get(nameOrKey) ?? this.agents().find((agent) => describeAgent(agent).address === nameOrKey);
  }

  async #save(agent: Agent): Promise<void> {
    await this.#records.put({ id: agent.id, group: agentGroup, at: new Date().toISOString() }, agent);
    this.#remember(agent);
  }

  #remember(agent: Agent): void {
    this.#byName.set(agent.name, agent);
    this.#waiting.set(agent.id, this.#inbox(agent));
  }

  #inbox({ id }: Agent): Set<string> {
    return this.#waiting.get(id) ?? new Set();
  }
}

/** An agent without its secrets. */
export function describeAgent({ name, address }: Agent): AgentInfo {
  return address ? { name, address: addressKey(address) } : { name };
}

import type { AgentRequestParamsByMethod, AnyMessage, ClientContext } from "@agentclientprotocol/sdk";
import type { ForkSessionRequest } from "@agentclientprotocol/sdk/unstable";
import type { Channel } from "@drover/acp-transport-stdio";
import { DroverError, type Failure } from "@drover/core";
import type { Fields } from "./preset.ts";
import { read, refusal, textAt } from "./wire.ts";

type Requests = AgentRequestParamsByMethod & {
  "session/fork": ForkSessionRequest;
  "session/set_model": { sessionId: string; modelId: string };
  "_session/steering": AgentRequestParamsByMethod["session/prompt"];
};

/** The id of a request from the agent. */
export type RequestId = string | number;

/** Why what was still waiting fails after `close()`. */
export const closedByHost: Failure = { code: "agent_exited", message: "The connection to the agent was closed." };

/** The agent's error in answer to a request. */
export class Refusal extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

/**
 * Our requests, made through the SDK. It is given only the answers that it waits for: it would print about the rest,
 * reorder updates, and drop the kinds that it does not know.
 */
export class Rpc {
  readonly #channel: Channel;
  readonly #agent: Promise<ClientContext>;
  readonly #waiting = new Set<unknown>();
  #answers?: ReadableStreamDefaultController<AnyMessage>;
  #cancelSent: Promise<unknown> = Promise.resolve();

  constructor(channel: Channel) {
    this.#channel = channel;
    const readable = new ReadableStream<AnyMessage>({ start: (controller) => void (this.#answers = controller) });
    const writable = new WritableStream<AnyMessage>({
      write: (message) => {
        if ("id" in message) this.#waiting.add(message.id);
        channel.send(message);
      },
    });
    // The SDK is slow to import, so that happens while the agent is starting.
    this.#agent = import("@agentclientprotocol/sdk").then(
      ({ client }) => client({ name: "drover" }).connect({ readable, writable }).agent,
    );
    void channel.closed.then(() => {
      this.#waiting.clear();
      this.#answers?.close();
    });
  }

  /** Gives the unchecked result. Rejects with a `Refusal`, or with a `DroverError` once the agent has gone. */
  async request<Method extends keyof Requests>(method: Method, params: Requests[Method]): Promise<unknown> {
    const agent = await this.#agent;
    try {
      return await agent.request<unknown, unknown>(method, params);
    } catch (error) {
      const said = refusal.safeParse(error).data;
      if (!said) throw DroverError.from((await this.#channel.closed) ?? closedByHost);
      const { code, message, data } = said;
      const detail = textAt(data) ?? textAt(data, "details") ?? textAt(data, "message") ?? JSON.stringify(data ?? {});
      const isNews = detail !== "{}" && !message.includes(detail);
      throw new Refusal(code, this.#channel.redact(isNews ? `${message}: ${detail}` : message));
    }
  }

  /** Tells the agent to end the running turn. */
  cancel(sessionId: string): void {
    this.#cancelSent = this.#agent.then((agent) => agent.notify("session/cancel", { sessionId })).catch(() => {});
  }

  /** Answers a request. The answer never overtakes a cancel, or the agent would carry on with the turn. */
  respond(id: RequestId, answer: { result: unknown } | { error: { code: number; message: string } }): void {
    void this.#cancelSent.then(() => this.#channel.send({ jsonrpc: "2.0", id, ...answer }));
  }

  /** Takes a message that has no method. One that answers nothing is passed over. */
  settle({ id, result = null, error }: Fields): void {
    if (typeof id !== "number" || !this.#waiting.delete(id)) return;
    this.#answers?.enqueue({ jsonrpc: "2.0", id, ...(error ? { error: read(refusal, error, "error") } : { result }) });
  }
}

import { DroverError, type Failure } from "@drover/core";
import type { z } from "zod";
import { type Call, type Fields, isFields, read, refusal } from "./wire.ts";

type Settle = (error: DroverError | undefined, result?: unknown) => void;

/** JSON-RPC as the app-server speaks it. It knows nothing of threads or of processes. */
export class Rpc {
  readonly #send: (message: Fields) => void;
  readonly #redact: (text: string) => string;
  readonly #waiting = new Map<unknown, { method: string; settle: Settle }>();
  readonly #prefix: string | undefined;
  #lastId = 0;
  #ended?: DroverError;

  /** `prefix` starts the id of each request, where several clients share one connection. */
  constructor(send: (message: Fields) => void, redact: (text: string) => string, prefix?: string) {
    this.#prefix = prefix;
    this.#send = send;
    this.#redact = redact;
  }

  /** Sends a request. `settle` runs in wire order, before any later message is handled, which a promise cannot do. */
  call(method: string, params: Fields, settle: Settle): void {
    if (this.#ended) return settle(this.#ended);
    const id = this.#prefix === undefined ? ++this.#lastId : `${this.#prefix}${++this.#lastId}`;
    this.#waiting.set(id, { method, settle });
    this.#send({ id, method, params });
  }

  /** Sends a request, and gives its checked result. */
  async request<Schema extends z.ZodType>(method: string, params: Fields, schema: Schema): Promise<z.output<Schema>> {
    const result = await new Promise((resolve, reject) => {
      this.call(method, params, (error, value) => (error ? reject(error) : resolve(value)));
    });
    return read(schema, result, `answer to ${method}`);
  }

  notify(method: string): void {
    this.#send({ method });
  }

  /** Answers a request from Codex. */
  respond(id: Call["id"], answer: { result: unknown } | { error: { code: number; message: string } }): void {
    this.#send({ id, ...answer });
  }

  /** Settles the request that `message` answers, or gives the message back as a call from Codex. */
  receive(message: Fields): Call | undefined {
    const { id, error } = message;
    const call = toCall(message);
    if (call) return call;
    const request = this.#waiting.get(id);
    if (!request) return undefined;
    const reason = error ? this.#redact(read(refusal, error, "error").message) : undefined;
    this.#waiting.delete(id);
    if (reason === undefined) request.settle(undefined, message.result);
    else
      request.settle(new DroverError("protocol", `Codex refused ${request.method}: ${reason}`, { cause: { reason } }));
    return undefined;
  }

  /** Fails what is waiting and all later requests, since the server has gone. */
  end(failure: Failure): void {
    this.#ended = DroverError.from(failure);
    for (const { settle } of this.#waiting.values()) settle(this.#ended);
    this.#waiting.clear();
  }
}

/** The request or notification that `message` is, unless it is an answer. */
export function toCall({ id, method, params }: Fields): Call | undefined {
  if (typeof method !== "string") return undefined;
  const isRequest = typeof id === "number" || typeof id === "string";
  return { method, params: isFields(params) ? params : {}, id: isRequest ? id : undefined };
}

/** Why Codex refused a request, if that is what `error` is. Nearly all refusals share a code, so only the text tells. */
export function refusalOf(error: unknown): string | undefined {
  const cause = error instanceof DroverError ? error.cause : undefined;
  return isFields(cause) && typeof cause.reason === "string" ? cause.reason : undefined;
}

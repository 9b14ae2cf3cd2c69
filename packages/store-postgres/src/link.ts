import { randomBytes } from "node:crypto";
import { Socket } from "node:net";
import { deferred, type DroverError, within } from "@drover/core";
import pg, { type Client, type ClientConfig } from "pg";
import type { Rows } from "./database.ts";
import { closedError, storeError } from "./failures.ts";
import { evictionMs, heartbeatMs, silenceMs } from "./timing.ts";

/**
 * The one connection that stands for a host. It holds a single advisory lock, however many sessions name it as their
 * owner, and hears notifications. Any failure ends it for good, so no claim or release is ever left in doubt.
 */
export class Link {
  /** The number of its lock. It is never used again. */
  readonly id = String(randomBytes(8).readBigInt64BE());
  readonly #client: Client;
  readonly #ended = deferred<DroverError>();
  #failure?: DroverError;
  #last: Promise<unknown> = Promise.resolve();
  #heartbeat?: NodeJS.Timeout;

  constructor(settings: ClientConfig, onNotice: (topic: string) => void) {
    this.#client = new pg.Client(settings);
    this.#client.on("error", (error) => this.#end(error));
    this.#client.on("notification", ({ payload = "" }) => onNotice(payload));
  }

  /** Resolves with the reason once it has ended. */
  get ended(): Promise<DroverError> {
    return this.#ended.promise;
  }

  get isEnded(): boolean {
    return this.#failure !== undefined;
  }

  async open(): Promise<void> {
    await this.#inTurn(() => this.#client.connect());
    // The second limit is for a server that is stuck sending to us, and so is not idle.
    await this.run(`
      SET idle_session_timeout = ${evictionMs}; SET tcp_user_timeout = ${evictionMs};
      SET default_transaction_isolation = 'read committed';
      SELECT pg_advisory_lock('${this.id}'::bigint); LISTEN drover`);
    const { stream } = this.#client.connection;
    if (stream instanceof Socket) stream.unref();
    this.#heartbeat = setInterval(() => void this.run("SELECT").catch(() => {}), heartbeatMs).unref();
  }

  /** Runs statements in the order given. */
  async run(text: string, values: unknown[] = []): Promise<Rows> {
    return (await this.#inTurn(() => this.#client.query({ text, values, rowMode: "array" }))).rows;
  }

  async close(): Promise<void> {
    await this.#inTurn(() => this.#client.end()).catch(() => {});
    this.#end(closedError());
  }

  #inTurn<Value>(job: () => Promise<Value>): Promise<Value> {
    const result = this.#last.then(async () => {
      try {
        if (this.#failure) throw this.#failure;
        const answer = await within(
          silenceMs,
          job().then((value) => ({ value })),
        );
        if (!answer) throw new Error(`the server did not answer for ${silenceMs / 1000} s`);
        return answer.value;
      } catch (error) {
        throw this.#end(error);
      }
    });
    this.#last = result.catch(() => {});
    return result;
  }

  #end(error: unknown): DroverError {
    this.#failure ??= storeError(error);
    this.#ended.resolve(this.#failure);
    clearInterval(this.#heartbeat);
    this.#client.connection.stream.destroy();
    return this.#failure;
  }
}

import { setTimeout as sleep } from "node:timers/promises";
import pg, { type ClientConfig, type Pool } from "pg";
import { closedError, isOutage, storeError } from "./failures.ts";
import { outageMs, retryMs } from "./timing.ts";

const uniqueViolation = "23505";

/** The columns of each row, in the statement's order. */
export type Rows = unknown[][];

/**
 * The pool, for reads and appends. Each call is one statement, so a host that vanishes leaves no transaction open to
 * hold up its successor.
 */
export class Database {
  readonly #pool: Pool;
  readonly #isOurs: boolean;
  /** The pool has already dropped the idle connection that failed. Unheard, the event would end the process. */
  readonly #onError = (): void => {};
  #closed = false;

  constructor(source: string | Pool) {
    this.#isOurs = typeof source === "string";
    this.#pool =
      typeof source === "string"
        ? new pg.Pool({
            connectionString: source,
            fallback_application_name: "drover",
            allowExitOnIdle: true,
            connectionTimeoutMillis: outageMs,
            query_timeout: 60_000,
          })
        : source;
    this.#pool.on("error", this.#onError);
  }

  /** How to make another connection to the same database. */
  get settings(): ClientConfig {
    return this.#pool.options;
  }

  /** Runs a statement that must not be repeated. */
  once(text: string, values: unknown[] = []): Promise<Rows> {
    return this.#run(text, values, 0);
  }

  /** Runs a statement that is safe to repeat, through a short outage. */
  patiently(text: string, values: unknown[]): Promise<Rows> {
    return this.#run(text, values, performance.now() + outageMs);
  }

  /** Runs an owner's write, again after an outage while `isWanted`. A repeat that meets its own row has succeeded. */
  write(text: string, values: unknown[], isWanted: () => boolean): Promise<Rows> {
    return this.#run(text, values, performance.now() + outageMs, { isWanted });
  }

  async close(): Promise<void> {
    this.#closed = true;
    if (this.#isOurs) await this.#pool.end();
    else this.#pool.off("error", this.#onError);
  }

  async #run(text: string, values: unknown[], deadline: number, write?: { isWanted: () => boolean }): Promise<Rows> {
    for (let isRepeat = false; !this.#closed; isRepeat = true) {
      try {
        return (await this.#pool.query({ text, values, rowMode: "array" })).rows;
      } catch (error) {
        const isDuplicate = error instanceof Error && "code" in error && error.code === uniqueViolation;
        if (write && isRepeat && isDuplicate) return [[]];
        if (!isOutage(error) || performance.now() >= deadline) throw storeError(error);
        await sleep(retryMs);
        if (write && !write.isWanted()) throw storeError(error);
      }
    }
    throw closedError();
  }
}

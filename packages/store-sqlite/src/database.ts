import { setTimeout as sleep } from "node:timers/promises";
import { DroverError } from "@drover/core";
import Libsql from "libsql";
import { isBusy, storeError } from "./failures.ts";

/** What can be bound to a `?`. */
export type Value = string | number | Buffer | null;

/**
 * One SQLite connection, which waits for locks without blocking the event loop.
 *
 * The file is attached to an empty database under the name `store`. libsql keeps a closed database's descriptors
 * until its statements are collected, whereas `DETACH` gives them back at once.
 */
export class Database {
  readonly path: string;
  readonly #sqlite = new Libsql(":memory:");
  readonly #statements = new Map<string, Libsql.Statement>();
  /** The last of the writes that wait for the lock, while there are any. */
  #waiting: Promise<unknown> | undefined;
  #attached = false;
  #closed = false;

  constructor(path: string) {
    this.path = path;
  }

  /** Opens the file, by its path or a `file:` address. */
  async attach(address: string): Promise<void> {
    await this.retry(() => this.exec(`ATTACH '${address.replaceAll("'", "''")}' AS store`));
    this.#attached = true;
  }

  /** Runs `job` on one snapshot. It may be run again, so it must have no other effect. */
  read<Result>(job: () => Result): Promise<Result> {
    return this.retry(() => this.#transaction("BEGIN", job));
  }

  /** Runs `job` once, as the only writer, and commits all of it or none. Writes run in the order of the calls. */
  async write<Result>(job: () => Result): Promise<Result> {
    const attempt = (): Result => this.#transaction("BEGIN IMMEDIATE", job);
    if (!this.#waiting) {
      try {
        return attempt();
      } catch (error) {
        if (!isBusy(error)) throw storeError(this.path, error);
      }
    }
    const retry = (): Promise<Result> => this.retry(attempt);
    const mine = this.#waiting ? this.#waiting.then(retry, retry) : retry();
    this.#waiting = mine;
    try {
      return await mine;
    } finally {
      if (this.#waiting === mine) this.#waiting = undefined;
    }
  }

  /** Tries `job` until no other connection is in its way. */
  async retry<Result>(job: () => Result): Promise<Result> {
    for (let tries = 0; ; tries++) {
      try {
        return job();
      } catch (error) {
        if (!isBusy(error)) throw storeError(this.path, error);
      }
      // Random, so that processes that collided once do not keep colliding.
      await sleep(1 + Math.random() * Math.min(tries, 10));
    }
  }

  exec(sql: string): void {
    this.#checkOpen();
    this.#sqlite.exec(sql);
  }

  /** Gives the number of rows changed. */
  run(sql: string, ...values: Value[]): number {
    return this.#prepare(sql).run(values).changes;
  }

  /** The columns of the first row, or none if there is no row. */
  row(sql: string, ...values: Value[]): readonly unknown[] {
    return columns(this.#prepare(sql).get(values));
  }

  rows(sql: string, ...values: Value[]): (readonly unknown[])[] {
    return this.#prepare(sql).all(values).map(columns);
  }

  /** Lets the writes that wait finish first. */
  async close(): Promise<void> {
    await this.#waiting?.catch(() => {});
    try {
      if (this.#attached) await this.retry(() => this.exec("DETACH store"));
    } finally {
      this.#closed = true;
      this.#statements.clear();
      this.#sqlite.close();
    }
  }

  #transaction<Result>(begin: string, job: () => Result): Result {
    this.exec(begin);
    try {
      const result = job();
      this.exec("COMMIT");
      return result;
    } catch (error) {
      // After some failures, such as a full disk, SQLite has already rolled back.
      if (this.#sqlite.inTransaction) this.exec("ROLLBACK");
      throw error;
    }
  }

  #prepare(sql: string): Libsql.Statement {
    this.#checkOpen();
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#sqlite.prepare(sql);
      if (statement.reader) statement.raw();
      this.#statements.set(sql, statement);
    }
    return statement;
  }

  #checkOpen(): void {
    if (this.#closed) throw closedError(this.path);
  }
}

/** The error for a call that comes after `close`. */
export function closedError(path: string): DroverError {
  return new DroverError("store", `The connection to ${path} is closed.`);
}

function columns(row: unknown): readonly unknown[] {
  return Array.isArray(row) ? row : [];
}

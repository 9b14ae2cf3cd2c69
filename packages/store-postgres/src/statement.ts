import { key } from "./format.ts";

/** Adds steps to a statement, and gives the SQL for its result. */
export type Change = (statement: Statement) => string;

/**
 * One atomic, fenced write. Each step must draw its session from `fence`, which is empty unless the lease holds, and
 * which keeps a claim waiting until the write has committed. `$1` is the session.
 */
export class Statement {
  readonly values: unknown[];
  readonly #steps = ["fence AS (SELECT session FROM drover.owners WHERE session = $1 AND token = $2 FOR SHARE)"];

  constructor(sessionId: string, token: string) {
    this.values = [key(sessionId), token];
  }

  /** Gives the placeholder for a value. */
  bind(value: unknown, type: string): string {
    return `$${this.values.push(value)}::${type}`;
  }

  step(name: string, sql: string): void {
    this.#steps.push(`${name} AS (${sql})`);
  }

  /** It gives one row with `result`, or none if the lease does not hold. */
  text(result: string): string {
    return `WITH ${this.#steps.join(", ")} SELECT ${result} FROM fence`;
  }
}

/** SQL for a result that wakes the session's followers on commit. */
export const wakeFollowers = "pg_notify('drover', 'log ' || session)";

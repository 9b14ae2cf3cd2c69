import { type Connection, deferred, type Part, within } from "@drover/core";

type Outcome = "injected" | "rejected" | "unknown";

/** How long the end of a turn waits to hear what became of a steer that crossed it. */
const lastWordMs = 2000;

/** One turn's way in for steers. A steer waits until the prompt has been sent, and never reaches a later turn. */
export class Steering {
  readonly #opened = deferred();
  readonly #givenUp = deferred<"unknown">();
  readonly #sent: Promise<Outcome>[] = [];
  #connection?: Connection;

  /** The agent has the prompt. */
  open(connection: Connection): void {
    this.#connection = connection;
    this.#opened.resolve();
  }

  async send(input: readonly Part[]): Promise<Outcome> {
    await this.#opened.promise;
    // A driver rejects only what it did not send.
    const sent = this.#connection?.steer?.(input).catch(() => "rejected" as const);
    if (!sent) return "rejected";
    this.#sent.push(sent);
    return Promise.race([sent, this.#givenUp.promise]);
  }

  /** The turn has its outcome. */
  async close(): Promise<void> {
    this.#connection = undefined;
    this.#opened.resolve();
    if (this.#sent.length > 0) await within(lastWordMs, Promise.all(this.#sent));
    this.#givenUp.resolve("unknown");
  }
}

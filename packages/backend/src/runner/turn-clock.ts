import { type Failure, type Limits, startTimer } from "@drover/core";

/** Watches one turn's time limits. Each limit of each set applies, so the earliest wins. */
export class TurnClock {
  readonly #expire: (failure: Failure) => void;
  readonly #idleMs: number;
  readonly #cancels: (() => void)[] = [];
  #cancelIdle?: () => void;
  #lastSignOfLife = performance.now();
  #pauses = 0;

  constructor(sets: readonly (Limits | undefined)[], expire: (failure: Failure) => void) {
    this.#expire = expire;
    this.#idleMs = Math.min(...sets.map((limits) => limits?.idleTimeoutMs ?? Infinity));
    for (const { timeoutMs, deadline } of sets.filter((limits) => limits !== undefined)) {
      if (timeoutMs !== undefined) this.#after(timeoutMs, `The turn ran for more than ${timeoutMs} ms`, "timeoutMs");
      if (deadline !== undefined) {
        const due = new Date(deadline);
        this.#after(due.getTime() - Date.now(), `The turn had not ended by ${due.toISOString()}`, "deadline");
      }
    }
    if (this.#idleMs < Infinity) this.#checkIdle();
  }

  /** The agent made progress. */
  touch(): void {
    if (this.#cancelIdle) this.#lastSignOfLife = performance.now();
  }

  /** Stops the idle clock while the agent waits for us. */
  async pausedFor<Value>(work: Promise<Value>): Promise<Value> {
    this.#pauses += 1;
    try {
      return await work;
    } finally {
      this.#pauses -= 1;
      this.touch();
    }
  }

  stop(): void {
    for (const cancel of this.#cancels) cancel();
    this.#cancelIdle?.();
  }

  #after(delayMs: number, cause: string, limit: keyof Limits): void {
    if (delayMs <= 0) this.#fail(cause, limit);
    else this.#cancels.push(startTimer(delayMs, () => this.#fail(cause, limit)));
  }

  // Looking again when the timer fires is cheaper than restarting it on every event.
  #checkIdle(): void {
    const leftMs = this.#pauses > 0 ? this.#idleMs : this.#lastSignOfLife + this.#idleMs - performance.now();
    if (leftMs <= 0) this.#fail(`The agent was silent for ${this.#idleMs} ms`, "idleTimeoutMs");
    else this.#cancelIdle = startTimer(leftMs, () => this.#checkIdle());
  }

  #fail(cause: string, limit: keyof Limits): void {
    this.#expire({ code: "timeout", message: `${cause}. To allow more time, change limits.${limit}.` });
  }
}

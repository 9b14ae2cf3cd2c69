/** Those who wait for a notification, by its topic: `log SESSION`, `command LINK` or `reply COMMAND`. */
export class Watchers {
  readonly #topics = new Map<string, Set<() => void>>();
  /** It does nothing but keep the process alive, also while there is no connection to do so. */
  readonly #anchor = setInterval(() => {}, 2 ** 30).unref();
  #keepingAlive = 0;

  /** Calls `wake` for each notification, until the function that it returns is called. */
  add(topic: string, wake: () => void, { keepAlive }: { keepAlive: boolean }): () => void {
    const wakes = this.#topics.get(topic) ?? new Set();
    // Wrapped, so that the same function can watch twice.
    const mine = (): void => wake();
    this.#topics.set(topic, wakes.add(mine));
    if (keepAlive && ++this.#keepingAlive === 1) this.#anchor.ref();
    return () => {
      if (!wakes.delete(mine)) return;
      if (wakes.size === 0) this.#topics.delete(topic);
      if (keepAlive && --this.#keepingAlive === 0) this.#anchor.unref();
    };
  }

  wake(topic: string): void {
    for (const wake of this.#topics.get(topic) ?? []) wake();
  }

  wakeAll(): void {
    for (const topic of this.#topics.keys()) this.wake(topic);
  }

  close(): void {
    clearInterval(this.#anchor);
  }
}

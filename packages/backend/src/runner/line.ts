/** Runs work one piece at a time, in the order given. */
export class Line {
  #tail: Promise<unknown> = Promise.resolve();
  #length = 0;

  get isEmpty(): boolean {
    return this.#length === 0;
  }

  join<Value>(work: () => Value | Promise<Value>): Promise<Value> {
    this.#length += 1;
    const done = this.#tail.then(work).finally(() => (this.#length -= 1));
    this.#tail = done.catch(() => {});
    return done;
  }
}

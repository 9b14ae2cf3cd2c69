/** One request's signal. It aborts with the caller's, or when the server is silent for too long. */
export class Line {
  readonly #abort = new AbortController();
  readonly #caller?: AbortSignal;
  readonly #silenceMs: number;
  readonly signal: AbortSignal = this.#abort.signal;

  constructor(caller: AbortSignal | undefined, silenceMs: number) {
    this.#caller = caller;
    this.#silenceMs = silenceMs;
    if (caller?.aborted) this.hangUp();
    caller?.addEventListener("abort", this.hangUp);
  }

  /** Times one wait for the server. The time that a slow caller takes between waits does not count. */
  hear<Value>(pending: Promise<Value>): Promise<Value> {
    const timer = setTimeout(() => this.#abort.abort(new Error("it has gone silent")), this.#silenceMs);
    return pending.finally(() => clearTimeout(timer));
  }

  /** The text of a body, as it arrives. */
  async *read({ body }: Response): AsyncGenerator<string> {
    if (!body) return;
    const reader = body.getReader();
    const decoder = new TextDecoder();
    // A `fetch` of the caller's own may not tie the body to the signal.
    const cancel = (): void => void reader.cancel().catch(() => {});
    this.signal.addEventListener("abort", cancel);
    if (this.signal.aborted) cancel();
    for (;;) {
      const { done, value } = await this.hear(reader.read());
      this.signal.throwIfAborted();
      if (done) return;
      yield decoder.decode(value, { stream: true });
    }
  }

  async text(response: Response): Promise<string> {
    let text = "";
    for await (const piece of this.read(response)) text += piece;
    return text;
  }

  /** Lets go of the caller's signal. */
  release(): void {
    this.#caller?.removeEventListener("abort", this.hangUp);
  }

  readonly hangUp = (): void => {
    this.release();
    this.#abort.abort();
  };
}

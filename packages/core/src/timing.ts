/** A promise with its resolver beside it. */
export interface Deferred<Value> {
  readonly promise: Promise<Value>;
  readonly resolve: (value: Value) => void;
  readonly reject: (error: unknown) => void;
}

/** `Promise.withResolvers`, which Node 20 lacks. */
export function deferred<Value = void>(): Deferred<Value> {
  let settlers!: Omit<Deferred<Value>, "promise">;
  const promise = new Promise<Value>((resolve, reject) => {
    settlers = { resolve, reject };
  });
  return { promise, ...settlers };
}

const longestTimerMs = 2 ** 31 - 1;

/** `setTimeout` for any delay: Node fires a timer of more than 24.8 days at once. Returns a function that cancels. */
export function startTimer(delayMs: number, fire: () => void): () => void {
  let timer: NodeJS.Timeout;
  const wait = (leftMs: number): void => {
    timer =
      leftMs > longestTimerMs
        ? setTimeout(wait, longestTimerMs, leftMs - longestTimerMs)
        : setTimeout(fire, Math.max(0, leftMs));
  };
  wait(delayMs);
  return () => clearTimeout(timer);
}

/** The value of `promise`, or undefined once `delayMs` has passed. It leaves no timer behind. */
export function within<Value>(delayMs: number, promise: Promise<Value>): Promise<Value | undefined> {
  const late = deferred<undefined>();
  const cancel = startTimer(delayMs, () => late.resolve(undefined));
  return Promise.race([promise, late.promise]).finally(cancel);
}

/** Calls `react` when `signal` aborts, or now if it already has. Returns a function that stops listening. */
export function onAbort(signal: AbortSignal | undefined, react: () => void): () => void {
  if (signal?.aborted) react();
  else signal?.addEventListener("abort", react, { once: true });
  return () => signal?.removeEventListener("abort", react);
}

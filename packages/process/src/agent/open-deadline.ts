import { DroverError, onAbort, startTimer } from "@drover/core";

/** Runs one step of opening. The signal aborts, with a `DroverError` that names the step, when it is time to give up. */
export type OpeningStep = <Value>(step: string, run: (signal: AbortSignal) => Promise<Value>) => Promise<Value>;

/** Starts the one clock that all steps of opening an agent share. No timer or listener exists between steps. */
export function openDeadline(name: string, timeoutMs = 60_000, cancel?: AbortSignal): OpeningStep {
  const deadline = performance.now() + timeoutMs;
  return async (step, run) => {
    const giveUp = new AbortController();
    const stopTimer = startTimer(deadline - performance.now(), () => {
      const remedy = "Check that it starts and is logged in when run by hand, or raise openTimeoutMs.";
      const message = `${name} was not ready within ${timeoutMs} ms: it stalled in the phase "${step}". ${remedy}`;
      giveUp.abort(new DroverError("timeout", message));
    });
    const stopListening = onAbort(cancel, () => {
      const reason: unknown = cancel?.reason;
      const message = `Opening ${name} was cancelled in the phase "${step}".`;
      giveUp.abort(reason instanceof DroverError ? reason : new DroverError("agent_exited", message));
    });
    try {
      return await run(giveUp.signal);
    } finally {
      stopTimer();
      stopListening();
    }
  };
}

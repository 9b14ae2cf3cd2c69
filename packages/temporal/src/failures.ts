import type { Host } from "@drover/backend";
import { DroverError, type ErrorCode } from "@drover/core";
import { ApplicationFailure, cancellationDetails, CancelledFailure, Context } from "@temporalio/activity";

/** Refusals that time can cure. A `timeout` that is thrown is a stalled start, and no turn has run. */
const passing: readonly ErrorCode[] = ["store", "session_busy", "queue_full", "rate_limited", "overloaded", "timeout"];

/** Throws what an activity caught in the form that tells Temporal whether, and when, to try again. */
export function rethrow(error: unknown, host: Host): never {
  if (isCancelledByUser()) throw new CancelledFailure("The turn was cancelled.");
  if ((host.isClosed && error instanceof DroverError) || Context.current().cancellationSignal.aborted) {
    throw ApplicationFailure.retryable("This worker let go of the session. The next attempt goes on.", "host_lost");
  }
  if (!(error instanceof DroverError)) throw error;
  const { code, message, retryAt } = error;
  const nextRetryDelay = retryAt === undefined ? undefined : Math.max(1, Date.parse(retryAt) - Date.now());
  throw ApplicationFailure.create({ type: code, message, nonRetryable: !passing.includes(code), nextRetryDelay });
}

/** Temporal also aborts an activity when its worker shuts down or its attempt times out. Neither may stop the turn. */
export function isCancelledByUser(): boolean {
  return cancellationDetails()?.cancelRequested === true;
}

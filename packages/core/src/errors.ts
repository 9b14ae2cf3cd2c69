/** Every reason for which Drover refuses a call or fails a turn. */
export const errorCodes = [
  "invalid_options",
  "unsupported",
  "not_installed",
  "auth",
  "rate_limited",
  "overloaded",
  "model_error",
  "agent_exited",
  "protocol",
  "timeout",
  "budget",
  "invalid_output",
  "too_large",
  "queue_full",
  "session_busy",
  "session_not_found",
  "resume_failed",
  "store",
] as const;

/** What went wrong, for programs to branch on. */
export type ErrorCode = (typeof errorCodes)[number];

/** A failure as plain JSON: the form it has in results and events. */
export interface Failure {
  readonly code: ErrorCode;
  /** Names the cause and the remedy, and holds no secret. */
  readonly message: string;
  /** When the provider will take requests again, as an ISO 8601 time. Present only if the agent said so. */
  readonly retryAt?: string;
}

const mark = Symbol.for("drover.error");

/** Thrown on misuse and on a failure to open. A turn that fails is a result, not a throw. */
export class DroverError extends Error implements Failure {
  override readonly name = "DroverError";
  readonly code: ErrorCode;
  declare readonly retryAt?: string;

  constructor(code: ErrorCode, message: string, options: { retryAt?: string; cause?: unknown } = {}) {
    super(message, options);
    this.code = code;
    if (options.retryAt !== undefined) this.retryAt = options.retryAt;
    Object.defineProperty(this, mark, { value: true });
  }

  /** Turns a failure back into something to throw. */
  static from({ code, message, retryAt }: Failure): DroverError {
    return new DroverError(code, message, { retryAt });
  }

  /** Goes by a shared mark, so `instanceof` holds when two copies of this package are installed. */
  static override [Symbol.hasInstance](value: unknown): value is DroverError {
    return typeof value === "object" && value !== null && mark in value;
  }
}

/** Describes anything thrown as a failure. A `DroverError` keeps its code; the rest get `fallback`. */
export function toFailure(error: unknown, fallback: ErrorCode): Failure {
  if (!(error instanceof DroverError)) return { code: fallback, message: messageOf(error) };
  const { code, message, retryAt } = error;
  return retryAt === undefined ? { code, message } : { code, message, retryAt };
}

/** The message of anything thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The code for a model request that failed with this HTTP status. */
export function codeForStatus(status: number | null | undefined): ErrorCode {
  if (status === 401 || status === 403) return "auth";
  if (status === 429) return "rate_limited";
  if (status === 503 || status === 529) return "overloaded";
  return "model_error";
}

// A browser loads this folder as it stands, so nothing in it may import a package at run time.
import type { DroverError, ErrorCode } from "@drover/core";

/** What the client throws. It has the mark of a `DroverError`, and so passes `instanceof DroverError`. */
export class ClientError extends Error implements DroverError {
  override readonly name = "DroverError";
  readonly code: ErrorCode;
  readonly retryAt?: string;
  /** The HTTP status, if the server answered. */
  readonly status?: number;

  constructor(code: ErrorCode, message: string, options: { retryAt?: string; status?: number; cause?: unknown } = {}) {
    super(message, options);
    this.code = code;
    this.retryAt = options.retryAt;
    this.status = options.status;
    Object.defineProperty(this, Symbol.for("drover.error"), { value: true });
  }
}

/** The error that a response stands for. A proxy's page in place of the handler's JSON gives `protocol`. */
export function refusal(status: number, body: string): ClientError {
  try {
    const { code, message, retryAt } = JSON.parse(body).error;
    if (typeof code === "string" && typeof message === "string") {
      return new ClientError(code as ErrorCode, message, { retryAt, status });
    }
  } catch {
    // It is described by its status.
  }
  return strange(status);
}

/** For an answer that did not come from the handler. */
export function strange(status: number): ClientError {
  return new ClientError("protocol", `The answer (HTTP ${status}) is not from Drover. Check the URL.`, { status });
}

/** The reason that anything thrown gives. */
export const reasonOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

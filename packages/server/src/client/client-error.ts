// A browser loads this folder as it stands, so nothing in it may import a package at run time.
import type { RefusalCode } from "../http/refusal.ts";

/** The handler's codes, and `unreachable` for when it gave no answer. */
export type ClientErrorCode = RefusalCode | "unreachable";

/** What the client throws. It has the mark of a `DroverError`, and so passes `instanceof DroverError`. */
export class ClientError extends Error {
  override readonly name = "DroverError";
  readonly code: ClientErrorCode;
  readonly retryAt?: string;
  /** The HTTP status, if the server answered. */
  readonly status?: number;

  constructor(
    code: ClientErrorCode,
    message: string,
    options: { retryAt?: string; status?: number; cause?: unknown } = {},
  ) {
    super(message, options);
    this.code = code;
    this.retryAt = options.retryAt;
    this.status = options.status;
    Object.defineProperty(this, Symbol.for("drover.error"), { value: true });
  }
}

/** The error that a response stands for. A 5xx without the handler's JSON is a proxy's word that it is away. */
export function refusal(status: number, body: string): ClientError {
  try {
    const { code, message, retryAt } = JSON.parse(body).error;
    if (typeof code === "string" && typeof message === "string") {
      return new ClientError(code as RefusalCode, message, { retryAt, status });
    }
  } catch {
    // It is described by its status.
  }
  if (status < 500) return strange(status);
  return new ClientError("unreachable", `The server is unavailable (HTTP ${status}).`, { status });
}

/** For an answer that did not come from the handler. */
export function strange(status: number): ClientError {
  return new ClientError("protocol", `The answer (HTTP ${status}) is not from Drover. Check the URL.`, { status });
}

/** The reason that anything thrown gives. */
export const reasonOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

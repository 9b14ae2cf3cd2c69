const mark = Symbol.for("drover.agentproc.protocol-error");

/** Thrown by a handler to fail the turn with a message for the user. Any other error goes only to stderr. */
export class ProtocolError extends Error {
  override readonly name = "ProtocolError";

  constructor(message?: string, options?: ErrorOptions) {
    super(message || "unknown error", options);
    Object.defineProperty(this, mark, { value: true });
  }

  /** Goes by a shared mark, so `instanceof` holds when two copies of this package are installed. */
  static override [Symbol.hasInstance](value: unknown): value is ProtocolError {
    return value instanceof Error && mark in value;
  }
}

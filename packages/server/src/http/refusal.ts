import { DroverError, type ErrorCode } from "@drover/core";

const statuses = {
  invalid_options: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  session_not_found: 404,
  session_busy: 409,
  resume_failed: 409,
  budget: 409,
  too_large: 413,
  not_json: 415,
  unsupported: 422,
  not_installed: 422,
  queue_full: 429,
  rate_limited: 429,
  internal: 500,
  store: 500,
  // The agent's login failed, not the caller's.
  auth: 502,
  model_error: 502,
  agent_exited: 502,
  protocol: 502,
  invalid_output: 502,
  overloaded: 503,
  stopping: 503,
  timeout: 504,
} satisfies Record<ErrorCode, number> & Record<string, number>;

/** The library's codes, and those that only HTTP has. */
export type RefusalCode = keyof typeof statuses;

/** Every `RefusalCode`. */
export const refusalCodes = Object.keys(statuses);

/** Thrown to answer a request with an error. */
export class Refusal extends Error {
  readonly code: RefusalCode;

  constructor(code: RefusalCode, message: string) {
    super(message);
    this.code = code;
  }
}

/** The response for anything thrown. An unexpected error's message is left out, since it may hold a secret. */
export function responseFor(error: unknown): Response {
  if (error instanceof DroverError) return refuse(error.code, error.message, error.retryAt);
  return error instanceof Refusal ? refuse(error.code, error.message) : refuse("internal", "The server failed.");
}

/** An error response in the API's form, with the status that goes with its code. */
export function refuse(code: RefusalCode, message: string, retryAt?: string): Response {
  return Response.json({ error: { code, message, retryAt } }, { status: statuses[code] });
}

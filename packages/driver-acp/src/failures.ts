import { codeForStatus, codeInText, DroverError, type ErrorCode, type Failure, truncate } from "@drover/core";
import type { Link } from "./link.ts";
import { Refusal } from "./rpc.ts";

/** Who failed. The greeting names the ways to log in. */
type Speaker = Pick<Link, "profile"> & Partial<Pick<Link, "greeting">>;

const authRequired = -32000;
const longestCause = 2000;

/** Describes a failed model call, of which only `cause` is known. */
export function explainCause(speaker: Speaker, cause: string): Failure {
  return describe(speaker, codeInText(cause) ?? "model_error", cause, "answer");
}

/**
 * Describes the agent's error.
 *
 * @param doing - What could not be done, such as `open a session`.
 */
export function explainRefusal(speaker: Speaker, refusal: Refusal, fallback: ErrorCode, doing: string): Failure {
  const byCode = refusal.code === authRequired ? "auth" : telling(refusal.code);
  // JSON-RPC leaves -32000 to each server, so some agents use it for more than a missing login.
  const code = byCode === "auth" || !byCode ? (codeInText(refusal.message) ?? byCode) : byCode;
  return describe(speaker, code ?? fallback, refusal.message, doing);
}

/** Adds the turn's last message to the agent's error, where that message is the provider's own account of it. */
export function withDetail(refusal: Refusal, said: string): Refusal {
  const isDetail = said.length < 500 && /\bAPI Error: /.test(said) && !refusal.message.includes(said.trim());
  return isDetail ? new Refusal(refusal.code, `${refusal.message}: ${said}`) : refusal;
}

/** Awaits a request of opening, and throws the agent's error as a `DroverError`. */
export function orFail(speaker: Speaker, code: ErrorCode, doing: string, request: Promise<unknown>): Promise<unknown> {
  return request.catch((error: unknown) => {
    throw error instanceof Refusal ? DroverError.from(explainRefusal(speaker, error, code, doing)) : error;
  });
}

function telling(status: number): ErrorCode | undefined {
  const code = codeForStatus(status);
  return code === "model_error" ? undefined : code;
}

function describe({ profile, greeting }: Speaker, code: ErrorCode, cause: string, doing: string): Failure {
  const quote = truncate(cause.trim(), longestCause);
  if (code !== "auth") return { code, message: `${profile.name} could not ${doing}: ${quote}` };
  const remedy = profile.login ? `Run "${profile.login}", or check its key.` : "Log in to it, or pass its key in env.";
  const methods = greeting?.authMethods.map(({ id }) => id).join(", ");
  const offered = methods ? ` It offers these authentication methods: ${methods}.` : "";
  return { code, message: `${profile.name} is not authorised (${quote}). ${remedy}${offered}` };
}

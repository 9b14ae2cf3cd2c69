import { codeForStatus, type ErrorCode, type Failure, type Outcome } from "@drover/core";
import type { Result, Retry } from "./wire.ts";

/** What Claude Code said about a failing model call before its result, which does not repeat it. */
export interface Trouble {
  /** Claude Code's own name for the error. */
  readonly kind?: string;
  /** When the account's limit resets, in seconds since the epoch. */
  readonly resetsAt?: number;
}

/** Judges a result. Claude Code labels failed model calls `success`, so every signal has to agree. */
export function outcomeOf(result: Result, trouble: Trouble): Outcome {
  const ended = result.terminal_reason ?? (result.local_command === undefined ? "no reason" : "completed");
  const clean = result.subtype === "success" && !result.is_error && result.api_error_status === undefined;
  if (clean && ended === "completed" && result.result !== undefined) {
    const { result: text, structured_output: output } = result;
    return { status: "completed", text, ...(output !== undefined && { output }) };
  }
  // The model never met the schema. Whether to try again is the host's decision.
  if (result.subtype === "error_max_structured_output_retries") return { status: "completed", text: "" };
  const said = (result.is_error && result.result) || result.errors?.join("; ");
  const cause = said || `The turn ended without an answer (${result.subtype}, ${ended})`;
  return { status: "failed", error: modelFailure(cause, result.api_error_status, trouble) };
}

/** Describes the failed call that Claude Code is about to try again. */
export function retryFailure({ error: kind, error_status: status, usage_limit }: Retry): Failure {
  const cause = status === undefined ? "The model did not answer in full" : `The model answered with HTTP ${status}`;
  return modelFailure(cause, status, { kind, resetsAt: usage_limit?.resets_at });
}

/** Describes the result that Claude Code prints when it refuses to start. */
export function startupFailure(result: Result, resuming: boolean): Failure {
  const reason = result.startup_failure_reason ?? "";
  const said = result.errors?.join("; ") ?? result.subtype;
  if (resuming && /resume|session|^$/.test(reason)) {
    return { code: "resume_failed", message: `Claude Code could not resume the session: ${said}` };
  }
  const code = /^(org_(pin|verify|signin)|gateway_)/.test(reason) ? "auth" : "agent_exited";
  return { code, message: `Claude Code refused to start: ${said}` };
}

const codes = new Map<string | undefined, ErrorCode>([
  ["authentication_failed", "auth"],
  ["oauth_org_not_allowed", "auth"],
  ["account_on_hold", "auth"],
  ["verification_required", "auth"],
  ["cloud_credential_error", "auth"],
  ["rate_limit", "rate_limited"],
  ["overloaded", "overloaded"],
]);

const remedies: Partial<Record<ErrorCode, string>> = {
  auth: " Run `claude auth login`, or set a valid ANTHROPIC_API_KEY.",
  rate_limited: " Try again when the limit has reset.",
  overloaded: " Try again later.",
};

function modelFailure(cause: string, status: number | undefined, { kind, resetsAt }: Trouble): Failure {
  const code = codes.get(kind) ?? codeForStatus(status);
  const message = `Claude Code: ${cause.replace(/\.?$/, ".")}${remedies[code] ?? ""}`;
  if (code !== "rate_limited" || resetsAt === undefined) return { code, message };
  return { code, message, retryAt: new Date(resetsAt * 1000).toISOString() };
}

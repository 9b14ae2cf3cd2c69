import { codeForStatus, type ErrorCode, type Failure } from "@drover/core";
import { type Fields, isFields, limitsReport, type TurnError } from "./wire.ts";

const codes = new Map<unknown, ErrorCode>([
  ["unauthorized", "auth"],
  ["usageLimitExceeded", "rate_limited"],
  ["rateLimitExceeded", "rate_limited"],
  ["apiKeySpendLimitExceeded", "rate_limited"],
  ["projectSpendLimitExceeded", "rate_limited"],
  ["organizationSpendLimitExceeded", "rate_limited"],
  ["serverOverloaded", "overloaded"],
  ["flexUnavailable", "overloaded"],
  ["policyCapacityUnavailable", "overloaded"],
  ["sessionBudgetExceeded", "budget"],
]);

/** Errors that only their text tells apart. An overload loses its kind and status when Codex means to retry it. */
const wordings: readonly (readonly [start: string, code: ErrorCode])[] = [
  ["Missing environment variable", "auth"],
  ["Selected model is at capacity", "overloaded"],
];

/** Describes a failed model call. `retryAt` is when the account's limit ends, if Codex has said so. */
export function describeError(error: TurnError, retryAt?: string): Failure {
  const { message, additionalDetails } = error;
  // While it retries, Codex puts its count in the message and the cause in the details.
  const cause = message.startsWith("Reconnecting") ? (additionalDetails ?? message) : message;
  const worded = wordings.find(([start]) => cause.startsWith(start))?.[1];
  const code = worded ?? codes.get(error.codexErrorInfo) ?? codeForStatus(statusOf(error));
  if (code === "auth") {
    return { code, message: `Codex is not authorised (${cause}). Run "codex login", or check the provider's key.` };
  }
  const failure = { code, message: `Codex's model call failed: ${cause}` };
  return code === "rate_limited" && retryAt !== undefined ? { ...failure, retryAt } : failure;
}

/** The HTTP status behind an error. Each variant of `codexErrorInfo` that has one keeps it under its own name. */
export function statusOf({ codexErrorInfo }: TurnError): number | undefined {
  const detail = isFields(codexErrorInfo) ? Object.values(codexErrorInfo)[0] : undefined;
  return isFields(detail) && typeof detail.httpStatusCode === "number" ? detail.httpStatusCode : undefined;
}

/** Which retry this is, from a message such as "Reconnecting... 2/5". */
export function countAttempts({ message }: TurnError): { attempt?: number; maxAttempts?: number } {
  const match = /(\d+)\/(\d+)$/.exec(message.slice(-20));
  return match ? { attempt: Number(match[1]), maxAttempts: Number(match[2]) } : {};
}

/** When the last of the account's spent limits resets. */
export function resetTime(params: Fields): string | undefined {
  const { primary, secondary } = limitsReport.safeParse(params).data?.rateLimits ?? {};
  const resets = [primary, secondary].flatMap((limit) =>
    limit?.resetsAt && limit.usedPercent >= 100 ? [limit.resetsAt] : [],
  );
  const time = new Date(Math.max(...resets) * 1000);
  return Number.isNaN(time.getTime()) ? undefined : time.toISOString();
}

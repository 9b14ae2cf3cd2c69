import type { Part, TurnResult } from "@drover/core";
import type { Prompt } from "./contract.ts";
import type { Ending } from "./follow.ts";

/** Why the turn stopped, in words for its agent. Undefined if it is not to be continued. */
export function causeToContinue(result: TurnResult): string | undefined {
  const { reason, error } = result;
  if (reason === "host_lost" || reason === "closed" || error?.code === "store") return "a restart";
  return isProviderBusy(result) ? "a limit at the model's provider" : undefined;
}

/** The prompt that goes on from a turn. It quotes the request, since the agent's record of that turn may be lost. */
export function continuation(cause: string, request: Prompt): Part[] {
  const text = [
    `Your previous turn was cut off by ${cause}. Some of its work may be done, even if you do not remember it.`,
    "Check what has been done, do not repeat an action that has taken effect, and then finish the request.",
    "The request was:\n\n",
  ].join(" ");
  return typeof request === "string" ? [{ type: "text", text: text + request }] : [{ type: "text", text }, ...request];
}

/** When the `count`th continuation may start, in epoch milliseconds. It is the same for every attempt. */
export function dueAt({ result, at }: Ending, count: number): number {
  if (!isProviderBusy(result)) return 0;
  const retryAt = result.error?.retryAt;
  return retryAt ? Date.parse(retryAt) : Date.parse(at) + Math.min(5000 * 2 ** (count - 1), 300_000);
}

function isProviderBusy({ error }: TurnResult): boolean {
  return error?.code === "rate_limited" || error?.code === "overloaded";
}

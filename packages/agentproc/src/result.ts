import { constants } from "node:os";
import type { TurnResult, Usage } from "@drover/core";
import type { WireUsage } from "@drover/driver-agentproc";
import type { Agent } from "./agent.ts";
import type { Seen } from "./observer.ts";

/** How a profile's turn ended. */
export interface ProfileResult {
  /** The final answer. It is empty if `onPartial` was given the answer. */
  readonly reply: string;
  /** The id that continues the conversation, also after a failure. It is empty if the agent gave none. */
  readonly sessionId: string;
  /** It is empty on success, and when a `command` reached its time limit. Go by `exitCode`. */
  readonly error: string;
  /** 0 for success, 1 for an error, 124 for a time limit, 125 for a cancel, 128 + n for signal n, or the agent's own. */
  readonly exitCode: number;
  readonly timedOut: boolean;
  readonly usage?: WireUsage;
  /** An ISO 8601 time in UTC. */
  readonly startedAt: string;
  readonly durationSecs: number;
}

/** What the backend says of a turn, or why there was none. */
export type Ending = Pick<TurnResult, "status" | "error" | "text" | "usage">;

/** Puts a turn in the protocol's terms. */
export function resultOf(
  ending: Ending,
  seen: Seen,
  kind: Agent["kind"],
): Omit<ProfileResult, "startedAt" | "durationSecs"> {
  const answer = kind === "native" && ending.status === "completed" ? ending.text : (seen.report?.result ?? "");
  return {
    reply: seen.streamed ? "" : answer,
    sessionId: seen.sessionId ?? "",
    ...verdict(ending, seen, kind),
    timedOut: ending.error?.code === "timeout",
    usage: seen.report?.usage ?? (ending.usage && toWireUsage(ending.usage)),
  };
}

/** A cancel or a time limit counts first, then an error event, then how the process ended. */
function verdict(
  { status, error }: Ending,
  seen: Seen,
  kind: Agent["kind"],
): Pick<ProfileResult, "error" | "exitCode"> {
  if (status === "interrupted") return { exitCode: 125, error: "The turn was cancelled." };
  if (error?.code === "timeout") {
    const cause = "The turn timed out. To allow more time, change timeout_secs, budget_secs or deadline.";
    return { exitCode: 124, error: seen.error ?? (kind === "command" ? "" : cause) };
  }
  if (seen.error !== undefined) return { exitCode: 1, error: seen.error };
  if (!error) return { exitCode: 0, error: "" };
  // A process that we had to stop, as for an endless line, did not choose how it ended.
  const exit = seen.report?.exit.terminated ? undefined : seen.report?.exit;
  return { exitCode: exit?.signal ? 128 + constants.signals[exit.signal] : exit?.code || 1, error: error.message };
}

function toWireUsage({ inputTokens, outputTokens, ...usage }: Usage): WireUsage {
  const figures = {
    input_tokens: inputTokens,
    output_tokens: outputTokens,
    total_tokens: inputTokens === undefined || outputTokens === undefined ? undefined : inputTokens + outputTokens,
    cache_read_input_tokens: usage.cacheReadTokens,
    cache_creation_input_tokens: usage.cacheWriteTokens,
    reasoning_tokens: usage.reasoningTokens,
    cost_usd: usage.costUsd,
  };
  return Object.fromEntries(Object.entries(figures).filter(([, figure]) => figure !== undefined));
}

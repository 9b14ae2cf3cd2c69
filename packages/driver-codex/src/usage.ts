import { addUsage, type Usage, usageSince } from "@drover/core";
import { type Fields, read, responseReport, type Tokens, usageReport } from "./wire.ts";

/** Turns the running totals of each thread into increments. */
export class UsageMeter {
  readonly #totals = new Map<string, Usage>();
  /** What was reported of each thread's calls, and is in no total yet. */
  readonly #ahead = new Map<string, Usage>();

  /** What one model call used. The total follows only once the call's tools have returned, which may be never. */
  call(threadId: string, params: Fields): Usage | undefined {
    const tokens = responseReport.safeParse(params).data?.usage;
    if (!tokens) return undefined;
    const usage = toUsage(tokens);
    this.#ahead.set(threadId, addUsage(this.#ahead.get(threadId), usage));
    return isEmpty(usage) ? undefined : usage;
  }

  /** What a thread has used since its last report, or nothing if Codex only repeated itself. */
  advance(threadId: string, params: Fields, isInTurn: boolean): Usage | undefined {
    const { tokenUsage } = read(usageReport, params, "usage report");
    const total = toUsage(tokenUsage.total);
    const before = this.#totals.get(threadId);
    this.#totals.set(threadId, total);
    // On resume, Codex reports what earlier processes used.
    if (before === undefined && !isInTurn) return undefined;
    // A first total may include a forked parent's, and one that fell was reset. Then only the latest call is certain.
    const isComparable = before !== undefined && isEmpty(usageSince(before, total));
    const gain = isComparable ? usageSince(total, before) : toUsage(tokenUsage.last);
    const ahead = this.#ahead.get(threadId) ?? {};
    this.#ahead.set(threadId, usageSince(ahead, gain));
    const rest = usageSince(gain, ahead);
    return isEmpty(rest) ? undefined : rest;
  }
}

function toUsage(tokens: Tokens): Usage {
  const figures = {
    inputTokens: tokens.inputTokens,
    outputTokens: tokens.outputTokens,
    cacheReadTokens: tokens.cachedInputTokens,
    cacheWriteTokens: tokens.cacheWriteInputTokens,
    reasoningTokens: tokens.reasoningOutputTokens,
  };
  // This drops the figures that are absent.
  return usageSince(figures, undefined);
}

function isEmpty(usage: Usage): boolean {
  return Object.values(usage).every((figure) => figure === 0);
}

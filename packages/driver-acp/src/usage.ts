import type { Usage } from "@drover/core";
import type { Fields } from "./preset.ts";
import { dig, tokenReport } from "./wire.ts";

/** Works out what each turn used. Tokens come with the answer to a prompt, and cost as the session's running total. */
export class Meter {
  readonly #inputIncludesCache?: boolean;
  #total?: number;
  /** Unknown in a resumed session until the agent reports a total, which may or may not count earlier processes. */
  #booked?: number;

  constructor(isNew: boolean, inputIncludesCache?: boolean) {
    this.#booked = isNew ? 0 : undefined;
    this.#inputIncludesCache = inputIncludesCache;
  }

  /** Takes a `usage_update`. */
  observe(update: Fields): void {
    const amount = dig(update, "cost", "amount");
    if (typeof amount === "number" && dig(update, "cost", "currency") === "USD") this.#total = amount;
  }

  /** Marks the start of a turn. */
  begin(): void {
    this.#booked ??= this.#total;
  }

  /** What was used since the last call, if anything is known. */
  take(response: unknown): Usage | undefined {
    // An agent that does not know its model's price reports a cost of zero.
    const costUsd = this.#total === undefined || this.#booked === undefined ? 0 : this.#total - this.#booked;
    this.#booked = this.#total ?? this.#booked;
    const usage = { ...tokensIn(response, this.#inputIncludesCache), ...(costUsd > 0 && { costUsd }) };
    const known = Object.entries(usage).filter(([, figure]) => figure !== undefined);
    return known.some(([, figure]) => figure > 0) ? Object.fromEntries(known) : undefined;
  }
}

function tokensIn(response: unknown, inputIncludesCache: boolean | undefined): Usage {
  const quota = dig(response, "_meta", "quota", "token_count");
  const older = { inputTokens: dig(quota, "input_tokens"), outputTokens: dig(quota, "output_tokens") };
  const report = tokenReport.parse(dig(response, "usage") ?? older) ?? {};
  const { totalTokens, inputTokens, outputTokens, thoughtTokens = 0 } = report;
  const cache = (report.cachedReadTokens ?? 0) + (report.cachedWriteTokens ?? 0);
  // ACP does not say whether input counts the cache, or output the reasoning. What the total has beyond them tells.
  const beyond = totalTokens === undefined ? cache : totalTokens - (inputTokens ?? 0) - (outputTokens ?? 0);
  const includesCache = inputIncludesCache ?? (beyond !== cache && beyond < cache + thoughtTokens);
  const apart = includesCache ? 0 : cache;
  return {
    inputTokens: inputTokens === undefined ? undefined : inputTokens + apart,
    outputTokens:
      outputTokens === undefined ? undefined : outputTokens + (beyond - apart >= thoughtTokens ? thoughtTokens : 0),
    cacheReadTokens: report.cachedReadTokens,
    cacheWriteTokens: report.cachedWriteTokens,
    reasoningTokens: report.thoughtTokens,
  };
}

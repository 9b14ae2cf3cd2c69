/** What model calls used. A figure that the agent does not report is absent, never zero. */
export interface Usage {
  /** All input, including cache reads and writes. */
  readonly inputTokens?: number;
  /** All output, including reasoning. */
  readonly outputTokens?: number;
  readonly cacheReadTokens?: number;
  readonly cacheWriteTokens?: number;
  readonly reasoningTokens?: number;
  readonly costUsd?: number;
}

const figures = [
  "inputTokens",
  "outputTokens",
  "cacheReadTokens",
  "cacheWriteTokens",
  "reasoningTokens",
  "costUsd",
] as const satisfies (keyof Usage)[];

type Tally = { -readonly [Figure in keyof Usage]: number };

/** Adds two usages. A figure that both lack stays absent. */
export function addUsage(first: Usage | undefined, second: Usage | undefined): Usage {
  const sum: Tally = {};
  for (const figure of figures) {
    if (first?.[figure] === undefined && second?.[figure] === undefined) continue;
    sum[figure] = (first?.[figure] ?? 0) + (second?.[figure] ?? 0);
  }
  return sum;
}

/** What a running total has gained since `baseline`. No figure goes below zero. */
export function usageSince(total: Usage, baseline: Usage | undefined): Usage {
  const gain: Tally = {};
  for (const figure of figures) {
    const now = total[figure];
    if (now !== undefined) gain[figure] = Math.max(0, now - (baseline?.[figure] ?? 0));
  }
  return gain;
}

/** US dollars for a million tokens. Cached input costs as much as other input, unless it has a price of its own. */
export interface Prices {
  readonly input: number;
  readonly output: number;
  readonly cacheRead?: number;
  readonly cacheWrite?: number;
}

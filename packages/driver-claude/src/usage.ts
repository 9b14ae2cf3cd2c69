import { addUsage, type Usage, usageSince } from "@drover/core";
import type { CallUsage, Result } from "./wire.ts";

/**
 * Reports each model call's tokens when they are known, and the rest at the result: the cost, side calls such as
 * compaction, and most of a subagent's output. It never reads Claude Code's running totals, which carry over a clean
 * resume but not a kill.
 */
export class UsageMeter {
  /** Reported, but in no result yet. A background subagent's call can be counted by a later one. */
  #ahead: Usage = {};
  /** The latest call of the main agent and of each subagent. */
  readonly #calls = new Map<string | undefined, { id: string; reported: Usage }>();

  /** What a call has used beyond what was reported of it. Its figures may come several times, and only grow. */
  call(id: string, figures: CallUsage, parent?: string): Usage | undefined {
    const latest = this.#calls.get(parent);
    const before = latest?.id === id ? latest.reported : undefined;
    const { input_tokens, cache_read_input_tokens: read, cache_creation_input_tokens: written } = figures;
    const gain = usageSince(tokens(input_tokens, figures.output_tokens, read, written), before);
    this.#calls.set(parent, { id, reported: addUsage(before, gain) });
    this.#ahead = addUsage(this.#ahead, gain);
    return unlessEmpty(gain);
  }

  /** What a result counts beyond the calls that were reported. */
  settle(result: Result): Usage | undefined {
    let counted: Usage = {};
    for (const model of Object.values(result.model_usage_since_last_result ?? {})) {
      counted = addUsage(counted, {
        ...tokens(model.inputTokens, model.outputTokens, model.cacheReadInputTokens, model.cacheCreationInputTokens),
        // Claude Code says 0 where the provider gave no figure, and guesses a price for a model that it does not know.
        reasoningTokens: model.thinkingTokens || undefined,
        costUsd: model.costBasis === "unknown" ? undefined : model.costUSD,
      });
    }
    const rest = usageSince(counted, this.#ahead);
    this.#ahead = usageSince(this.#ahead, counted);
    return unlessEmpty(rest);
  }

  /** Forgets the main agent's last call, or a subagent's. */
  forget(parent?: string): void {
    this.#calls.delete(parent);
  }
}

/** Anthropic counts cached input apart from the rest. */
function tokens(fresh?: number, outputTokens?: number, cacheReadTokens?: number, cacheWriteTokens?: number): Usage {
  const inputTokens = fresh === undefined ? undefined : fresh + (cacheReadTokens ?? 0) + (cacheWriteTokens ?? 0);
  return { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens };
}

function unlessEmpty(usage: Usage): Usage | undefined {
  return Object.values(usage).some((figure) => figure > 0) ? usage : undefined;
}

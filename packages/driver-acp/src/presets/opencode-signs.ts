import { z } from "zod";
import type { Fields, Sign } from "../preset.ts";

const count = z.number().nonnegative();

const report = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("step-finish"),
    cost: count,
    tokens: z.object({ input: count, output: count, reasoning: count, cache: z.object({ read: count, write: count }) }),
  }),
  z.object({ type: z.literal("retry"), attempt: count, message: z.string(), next: z.number() }),
  z.object({ type: z.literal("busy") }),
]);

/** Reads what our plugin reports. OpenCode's own updates leave out retries, and all model calls but a turn's last. */
export function signIn(update: Fields): Sign | undefined {
  const said = update.sessionUpdate === "_drover" ? report.safeParse(update.report).data : undefined;
  if (!said) return undefined;
  if (said.type === "busy") return { type: "restart" };
  if (said.type === "retry") {
    return { type: "retry", cause: said.message, attempt: said.attempt, delayMs: Math.max(0, said.next - Date.now()) };
  }
  const { input, output, reasoning, cache } = said.tokens;
  const usage = {
    inputTokens: input + cache.read + cache.write,
    outputTokens: output + reasoning,
    // It writes zero for what it does not know, such as the cost of a model without a price.
    ...(cache.read > 0 && { cacheReadTokens: cache.read }),
    ...(cache.write > 0 && { cacheWriteTokens: cache.write }),
    ...(reasoning > 0 && { reasoningTokens: reasoning }),
    ...(said.cost > 0 && { costUsd: said.cost }),
  };
  return { type: "usage", usage };
}

import { type ApprovalRequest, type Part, truncate, type TurnResult } from "@drover/core";
import type { Attributes } from "@opentelemetry/api";

/** Collectors refuse a whole batch that is too large, so each piece of content is cut to this many characters. */
const maxContent = 16_384;

/** How a turn ended, and what it used. */
export function resultAttributes({ status, reason, driver, usage }: TurnResult): Attributes {
  return {
    "gen_ai.agent.name": driver,
    "gen_ai.usage.input_tokens": usage?.inputTokens,
    "gen_ai.usage.output_tokens": usage?.outputTokens,
    "gen_ai.usage.cache_read.input_tokens": usage?.cacheReadTokens,
    "gen_ai.usage.cache_creation.input_tokens": usage?.cacheWriteTokens,
    "gen_ai.usage.reasoning.output_tokens": usage?.reasoningTokens,
    "drover.usage.cost_usd": usage?.costUsd,
    "drover.turn.status": status,
    "drover.turn.reason": reason,
  };
}

/** A prompt in the form of the GenAI conventions. Of an attachment, only its type. */
export function promptContent(input: readonly Part[]): Attributes {
  const parts = input.map((part) => (part.type === "text" ? textPart(part.text) : { type: part.type }));
  return { "gen_ai.input.messages": JSON.stringify([{ role: "user", parts }]) };
}

/** An answer in the form of the GenAI conventions. */
export function answerContent({ text, status, error }: TurnResult): Attributes {
  const finish = { completed: "stop", failed: "error", interrupted: "interrupted" }[status];
  return {
    "gen_ai.output.messages": JSON.stringify([{ role: "assistant", parts: [textPart(text)], finish_reason: finish }]),
    "drover.error.message": clip(error?.message),
  };
}

/** What is known of a tool call. */
export function toolContent({
  title,
  input,
  output,
}: {
  title?: string;
  input?: unknown;
  output?: string;
}): Attributes {
  return {
    "drover.tool.title": clip(title),
    "gen_ai.tool.call.arguments": clip(JSON.stringify(input)),
    "gen_ai.tool.call.result": clip(output),
  };
}

/** What an approval is for. */
export function approvalContent({ title, command }: ApprovalRequest): Attributes {
  return { "drover.approval.title": clip(title), "drover.approval.command": clip(command) };
}

function textPart(text: string): object {
  return { type: "text", content: clip(text) };
}

function clip(text: string | undefined): string | undefined {
  return text && truncate(text, maxContent);
}

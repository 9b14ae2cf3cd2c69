import type { JsonSchema, Outcome, Part, TurnContext } from "@drover/core";

/** What is put to the agent. */
export interface Prompt {
  readonly input: readonly Part[];
  /** The shape that the answer should have. */
  readonly schema?: JsonSchema;
}

/** One try at a prompt. Failover and typed output each wrap one, and call it as often as they need. */
export type Attempt = (prompt: Prompt, context: TurnContext) => Promise<Outcome>;

/** A text part. */
export const words = (text: string): Part => ({ type: "text", text });

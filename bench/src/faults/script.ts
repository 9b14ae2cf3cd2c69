/** The protocols that the fake agent speaks. Codex has two: its app-server, and `codex exec`. */
export const wires = ["claude", "codex", "codex-exec", "acp", "agentproc"] as const;

/** One of `wires`. */
export type Wire = (typeof wires)[number];

/** What the fake agent does once it has the prompt. */
export const behaviours = [
  "answer",
  "no-result",
  "limit-as-success",
  "limit-as-text",
  "hold-stdout",
  "daemon",
  "keep-working",
  "stray-line",
  "separators",
] as const;

/** One of `behaviours`. */
export type Behaviour = (typeof behaviours)[number];

/** The answer that the fake agent gives, where it gives one. */
export function answerOf(behaviour: Behaviour): string {
  return behaviour === "separators" ? "one\u2028two\u2029three" : "The answer.";
}

/** The file, in a trial's folder, where the agent lists its variables once the prompt has come. */
export const promptedFile = "prompted";

/** A variable of the host that no agent needs. */
export const secretName = "BILLING_DATABASE_PASSWORD";

import type { AgentOptions } from "../model/home.ts";
import type { Case } from "./case.ts";
import { conversationCases } from "./conversation.ts";
import { endingCases } from "./endings.ts";
import { inputCases } from "./inputs.ts";
import { modelErrorCases } from "./model-errors.ts";
import { sessionCases } from "./sessions.ts";
import { toolCases } from "./tools.ts";

const all = { ...conversationCases, ...sessionCases, ...inputCases, ...toolCases, ...endingCases, ...modelErrorCases };

/** The stable name of a conformance case. */
export type CaseId = keyof typeof all;

/** Cases that share a home, a workspace, a model and, until one of them ends it, the agent's process. */
export interface Group extends AgentOptions {
  readonly cases: readonly (readonly [CaseId, Case])[];
}

const pick = (...ids: CaseId[]): Group["cases"] => ids.map((id) => [id, all[id]]);

/** An agent takes seconds to start. So a case that needs a first turn leads its group, and one that ends it is last. */
export const groups: readonly Group[] = [
  // The agent as it comes.
  {
    cases: [
      ...pick("cancel-early", "context", "streaming", "reasoning"),
      ...pick("literal", "verbatim", "images", "steer"),
      ...pick("tools", "tool-failure", "host-secret", "provider-key", "cancel-command", "retry", "auth-at-once"),
      ...pick("history", "resume", "usage", "fork", "close", "resume-unknown"),
    ],
  },
  // With optional settings, and no retries.
  {
    retries: 0,
    cases: pick("mcp", "instructions", "system-prompt", "raw", "auth", "rate-limit", "overload", "killed", "model"),
  },
  // Read-only. An agent that mishandles U+2028 may be unable to resume afterwards, so nothing follows that case.
  { cases: pick("deny", "allow", "separator") },
];

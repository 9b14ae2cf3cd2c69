import type { AgentEvent } from "@drover/core";
import type { SessionState } from "../machine/state.ts";
import type { Stimulus } from "../machine/transition.ts";

/** What the runner's parts may do with their session. */
export interface Controls {
  readonly state: () => SessionState;
  readonly dispatch: (stimulus: Stimulus) => void;
  /** Resolves once all that has happened so far is stored. */
  readonly stored: () => Promise<void>;
  readonly report: (event: AgentEvent, turnId?: string) => void;
}

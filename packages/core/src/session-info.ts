import type { Access } from "./access.ts";
import type { TurnResult } from "./results.ts";
import type { Usage } from "./usage.ts";

/** A summary of a session, as of its event number `lastSeq`. */
export interface SessionInfo {
  readonly id: string;
  /** `waiting` means that someone owes the agent an answer. A `closed` session can be opened again. */
  readonly status: "idle" | "running" | "waiting" | "closed";
  /** The driver that has the conversation now. */
  readonly driver: string;
  readonly cwd: string;
  readonly access: Access;
  /** These three are left out unless they are set. */
  readonly extraDirs?: readonly string[];
  readonly trustProject?: true;
  readonly fallback?: readonly string[];
  readonly model?: string;
  /** The agent's own id for the conversation, which `open({ resume })` takes. */
  readonly agentSessionId?: string;
  /** The start of the first prompt. */
  readonly title?: string;
  readonly createdAt: string;
  readonly updatedAt: string;
  readonly lastSeq: number;
  /** The sum over all turns. */
  readonly usage?: Usage;
  /** How many turns have ended. */
  readonly turns: number;
  /** How the latest turn that ran has ended. */
  readonly lastStatus?: TurnResult["status"];
  readonly runningTurnId?: string;
  readonly queuedTurnIds: readonly string[];
  /** How many approvals are open. */
  readonly approvals: number;
  /** How many questions are open, if any. */
  readonly questions?: number;
}

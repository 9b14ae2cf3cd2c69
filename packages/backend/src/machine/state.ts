import type { ApprovalRequest, SessionInfo, SessionSettings, ToolKind, TurnResult, Usage } from "@drover/core";

/** What a session's stored events add up to. It is plain JSON, and stores keep it as the checkpoint. */
export type SessionState = SessionFacts & Activity;

type Activity =
  | { readonly phase: "idle" | "closed"; readonly turn?: undefined }
  | { readonly phase: "running"; readonly turn: RunningTurn };

interface SessionFacts {
  readonly id: string;
  readonly seq: number;
  readonly createdAt: string;
  readonly updatedAt: string;
  readonly settings: SessionSettings;
  readonly title?: string;
  readonly agent?: { readonly id: string; readonly resumable: boolean };
  /** The turns that wait, in order. Their input is in the log. */
  readonly queue: readonly string[];
  readonly approvals: readonly PendingApproval[];
  readonly usage?: Usage;
  readonly turns: number;
  readonly lastStatus?: TurnResult["status"];
}

/** What is known so far about the turn that is running. */
export interface RunningTurn {
  readonly id: string;
  /** The text blocks so far, for the result of a turn that ends early. */
  readonly said: readonly { readonly messageId: string; readonly text: string }[];
  readonly tools: readonly OpenTool[];
  readonly denied: readonly ApprovalRequest[];
  readonly usage?: Usage;
}

/** A tool call that has started and not completed. */
export interface OpenTool {
  readonly id: string;
  readonly kind: ToolKind;
  readonly title: string;
  readonly input?: unknown;
  readonly parentToolCallId?: string;
}

/** A request that nobody has decided. It has no turn if it came from background work. */
export interface PendingApproval {
  readonly request: ApprovalRequest;
  readonly turnId?: string;
}

/** The state before a session's first event. */
export function unborn(id: string, settings: SessionSettings): SessionState {
  return { id, seq: 0, createdAt: "", updatedAt: "", settings, phase: "closed", queue: [], approvals: [], turns: 0 };
}

/** The public summary of a state. */
export function describe(state: SessionState): SessionInfo {
  const { driver, cwd, access, model } = state.settings;
  return {
    id: state.id,
    status: state.approvals.length > 0 ? "waiting" : state.phase,
    driver,
    cwd,
    access,
    model,
    agentSessionId: state.agent?.id,
    title: state.title,
    createdAt: state.createdAt,
    updatedAt: state.updatedAt,
    lastSeq: state.seq,
    usage: state.usage,
    turns: state.turns,
    lastStatus: state.lastStatus,
    runningTurnId: state.turn?.id,
    queuedTurnIds: state.queue,
  };
}

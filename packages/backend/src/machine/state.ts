import type {
  ApprovalRequest,
  Question,
  SessionInfo,
  SessionSettings,
  ToolKind,
  TurnOptions,
  TurnResult,
  Usage,
} from "@drover/core";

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
  /** The driver that has the conversation, after a handoff. */
  readonly handedTo?: string;
  /** `wasPrompted` marks an id that a turn ran on, though the agent never confirmed a record of it. */
  readonly agent?: {
    readonly id: string;
    readonly resumable: boolean;
    readonly wasPrompted?: true;
    readonly forkPoint?: string;
  };
  /** The last spare that it took. The processes of any earlier one were gone by then. */
  readonly spareId?: string;
  /** The turns that wait, in order. Their input is in the log. */
  readonly queue: readonly { readonly id: string; readonly options: TurnOptions }[];
  /** The steers whose fate is not known yet. */
  readonly steers: readonly { readonly id: string; readonly turnId?: string }[];
  readonly approvals: readonly PendingApproval[];
  readonly usage?: Usage;
  readonly turns: number;
  readonly lastStatus?: TurnResult["status"];
}

/** What is known so far about the turn that is running. */
export interface RunningTurn {
  readonly id: string;
  readonly options: TurnOptions;
  readonly startedAt: string;
  /** An action that was approved after an earlier turn was cut off. It may run once. */
  readonly grant?: ApprovalRequest;
  /** The text blocks so far, for the result of a turn that ends early. */
  readonly said: readonly { readonly messageId: string; readonly text: string }[];
  readonly tools: readonly OpenTool[];
  readonly denied: readonly ApprovalRequest[];
  /** The part of `usage` that came after a handoff. */
  readonly sinceHandoff?: Usage;
  /** Set if an agent that handed the turn on had used tokens at an unknown cost. */
  readonly isCostPartial?: boolean;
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

/** A request that nobody has decided. */
export interface PendingApproval {
  readonly request: ApprovalRequest;
  /** Set if it is a question. Then `request` only stands in for it. */
  readonly question?: Question;
  readonly askedAt: string;
  /** The running turn that waits for it. A request from background work has none. */
  readonly turnId?: string;
  /** Set once the turn that asked has been cut off. */
  readonly parked?: Parked;
}

/** A turn that was cut off while it waited, and the options for the turn that continues it. */
export interface Parked {
  readonly turnId: string;
  readonly options: TurnOptions;
}

/** The state before a session's first event. */
export function unborn(id: string, settings: SessionSettings): SessionState {
  return {
    id,
    seq: 0,
    createdAt: "",
    updatedAt: "",
    settings,
    phase: "closed",
    queue: [],
    steers: [],
    approvals: [],
    turns: 0,
  };
}

/** The name of the driver that has the conversation now. */
export function driverOf({ handedTo, settings }: SessionState): string {
  return handedTo ?? settings.driver;
}

/** For a fork that has no record of its own yet: where its copy of the original ends, if the agent has said. */
export function forkPointOf({ agent, settings }: SessionState): { forkPoint: string } | undefined {
  const forkPoint = agent?.resumable ? undefined : (agent?.forkPoint ?? settings.forkedFrom?.forkPoint);
  return forkPoint === undefined ? undefined : { forkPoint };
}

/** Whether something is under way that only a living owner can finish. */
export function isUnsettled({ turn, queue, steers, approvals }: SessionState): boolean {
  return turn !== undefined || queue.length + steers.length > 0 || approvals.some(({ parked }) => !parked);
}

/** The public summary of a state. */
export function describe(state: SessionState): SessionInfo {
  const { cwd, access, extraDirs, trustProject, fallback } = state.settings;
  const driver = driverOf(state);
  const model = driver === state.settings.driver ? state.settings.model : undefined;
  const questions = state.approvals.filter(({ question }) => question).length;
  return {
    id: state.id,
    status: state.approvals.length > 0 ? "waiting" : state.phase,
    driver,
    cwd,
    access,
    ...(extraDirs.length > 0 && { extraDirs }),
    ...(trustProject && { trustProject }),
    ...(fallback && { fallback: [...new Set([state.settings.driver, ...fallback])].filter((name) => name !== driver) }),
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
    queuedTurnIds: state.queue.map(({ id }) => id),
    approvals: state.approvals.length - questions,
    ...(questions > 0 && { questions }),
  };
}

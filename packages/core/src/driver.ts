import type { Action, Decision } from "./access.ts";
import type { AgentEvent } from "./agent-events.ts";
import type { Failure } from "./errors.ts";
import type { Input } from "./input.ts";
import type { Answer, Question } from "./questions.ts";
import type { InstallOptions, InstallRecipe, Readiness } from "./readiness.ts";
import type { Message, Outcome } from "./results.ts";
import type { AgentSettings } from "./settings.ts";
import type { HostTools, JsonSchema } from "./tools.ts";

/** Starts one kind of agent. A capability is an optional method, here and on `Connection`. */
export interface Driver {
  /** Names the kind of agent, such as `claude`. */
  readonly id: string;
  /**
   * Starts the agent, and resolves once it is ready for a prompt. Rejects with a `DroverError`, and only after every
   * process that it started is gone. A setting that cannot be honoured is `unsupported`, before anything starts.
   */
  open(options?: OpenOptions): Promise<Connection>;
  /**
   * Like `open`, but continues a copy of the conversation `resume` under a new id, and leaves the original as it is.
   * With the `forkPoint` that this driver gave for an earlier copy, it leaves out what the original has said since.
   */
  fork?(options: OpenOptions & { readonly resume: string; readonly forkPoint?: string }): Promise<Connection>;
  /** Starts the agent ahead of need, before its workspace is known. Rejects as `open` does. */
  warm?(options: Pick<OpenOptions, "access" | "owner" | "signal">): Promise<Spare>;
  /** What the agent reports of every turn, so that a budget can be held to it. Without this method: nothing. */
  meters?(): readonly ("tokens" | "cost")[];
  /** Where the agent keeps a conversation, so that a host can move it to another machine. */
  record?(agentSessionId: string, cwd: string): AgentRecord;
  /** Whether the agent can run here. It sends no prompt, and reports a missing agent where `open` would reject. */
  check?(): Promise<Readiness>;
  /** Installs the agent, and gives the recipe. Rejects with `not_installed` if it fails, or has to be done by hand. */
  install?(options?: InstallOptions): Promise<InstallRecipe>;
}

/** The files that hold one conversation. They consist of lines, grow at the end, and hold none of the agent's logins. */
export interface AgentRecord {
  /** An absolute path. Nothing outside it is read or written. */
  readonly folder: string;
  readonly files: readonly PathPattern[];
}

/** Matches paths within a folder. It has one entry for each level: a name, or a test of one. */
export type PathPattern = readonly (string | ((name: string) => boolean))[];

/** A driver for a program on this machine, which can always check and install it. */
export type ProgramDriver = Driver & Required<Pick<Driver, "check" | "install">>;

/** What `Driver.open` takes. */
export interface OpenOptions extends Partial<AgentSettings> {
  /** The agent's own id of a conversation to continue. If that fails, the driver must say `resume_failed`. */
  readonly resume?: string;
  /** Marks the agent's processes, so that a later host can find what a dead one left. */
  readonly owner?: string | readonly string[];
  readonly tools?: HostTools;
  /** Another agent is standing by, so a rate limit or an overload should fail the turn within seconds. */
  readonly failFast?: boolean;
  /** Gives up opening. It has no effect once `open` has resolved. */
  readonly signal?: AbortSignal;
  readonly listener?: Partial<SessionListener>;
}

/** An agent that was started ahead of need. */
export interface Spare {
  /** Whether it can serve exactly as `Driver.open` would with these options. It changes nothing. */
  fits(options: OpenOptions): boolean;
  /** Uses it up, in place of `Driver.open`. */
  open(options: OpenOptions): Promise<Connection>;
  /** Resolves once its processes are gone, also if it dies unused. */
  readonly closed: Promise<unknown>;
  close(): Promise<void>;
}

/** One live conversation with an agent. */
export interface Connection {
  /**
   * Runs one turn. The caller never overlaps two, nor prompts during a turn that the agent started. It must settle when
   * the connection closes, as `failed` unless it was cancelled. It rejects only for input that was not sent.
   */
  prompt(input: Input, turn?: Partial<TurnContext>): Promise<Outcome>;
  /**
   * Like `prompt`, with the agent's own way to answer in the shape of `schema`, which can differ from turn to turn. The
   * outcome has the value as `output`, or else as its text; the host validates it. For a schema that the agent cannot
   * take, it rejects with `unsupported` and sends nothing.
   */
  promptTyped?(input: Input, schema: JsonSchema, turn?: Partial<TurnContext>): Promise<Outcome>;
  /** Resolves once the agent's processes are gone: with the cause, or with nothing after `close()`. Never rejects. */
  readonly closed: Promise<Failure | undefined>;
  /** Stops the agent, and resolves once its processes are gone. It may be called again, and never rejects. */
  close(): Promise<void>;
  /**
   * For an agent that may write a turn after its outcome: resolves once the files of `Driver.record` hold the last
   * completed turn, and rejects if that takes more than a few seconds.
   */
  recorded?(): Promise<void>;
  /** The conversation from the agent's own record, each message once. */
  history?(): Promise<readonly Message[]>;
  /**
   * Adds a message to the running turn, and never rejects once it was sent. It must settle no later than just after the
   * turn's outcome. `injected` needs the agent's evidence that the model gets the message in this turn. `rejected`
   * needs proof that it never will, as with no turn running, so that the host may queue it. All else is `unknown`.
   */
  steer?(input: Input): Promise<"injected" | "rejected" | "unknown">;
}

/** Where a driver reports, and whom it asks. */
export interface Listener {
  /** Takes events in wire order. It never throws. */
  readonly emit: (event: AgentEvent) => void;
  /**
   * Decides an action; it never rejects. The driver passes on every question that its agent asks and decides none
   * itself. It aborts `withdrawn` when the agent stops waiting, and the answer is then `deny`.
   */
  readonly approve: (action: Action, withdrawn?: AbortSignal) => Promise<Decision>;
  /** Puts one question to the user; it never rejects. Undefined declines it, as does a listener without this. */
  readonly question?: (question: Omit<Question, "id">, withdrawn?: AbortSignal) => Promise<Answer | undefined>;
}

/** The listener for one turn. The driver must not use it after the turn's outcome. */
export interface TurnContext extends Listener {
  /** Cancels the turn. The driver tells the agent once, and gives the outcome when it and its commands have stopped. */
  readonly signal: AbortSignal;
}

/** The listener for what happens outside turns. */
export interface SessionListener extends Listener {
  /** Announces a turn that the agent started by itself, while no prompt was open. `run` is called at once. */
  readonly agentTurn: (run: (turn: TurnContext) => Promise<Outcome>) => void;
  /** Called after each read from the agent. If it returns a promise, the driver reads no more until that resolves. */
  readonly backPressure: () => Promise<void> | undefined;
}

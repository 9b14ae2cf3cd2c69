import {
  type Connection,
  deferred,
  DroverError,
  type ErrorCode,
  onAbort,
  type Outcome,
  type SessionListener,
  startTimer,
  toFailure,
  type TurnContext,
} from "@drover/core";
import { type Prompt, words } from "../features/attempt.ts";
import { describeShape } from "../features/typed-output.ts";
import { AgentTurn } from "./agent-turn.ts";
import type { Launch, Launched } from "./launch.ts";
import type { Steering } from "./steering.ts";

/** How long an agent has to end a cancelled turn before its process is stopped. */
const cancelGraceMs = 5000;

/** Failures after which a process cannot be trusted with another turn. */
const fatal: ReadonlySet<ErrorCode> = new Set(["agent_exited", "protocol", "too_large", "resume_failed"]);

/** What the link needs from its session. */
export interface LinkOwner extends Omit<SessionListener, "agentTurn"> {
  readonly launch: Launch;
  /** The process has gone, or the agent has begun a turn by itself, which `prompt` or `adopt` must now take over. */
  readonly onChange: () => void;
}

/** A session's hold on its agent: at most one process at a time, started when it is needed. */
export class AgentLink {
  readonly #owner: LinkOwner;
  #live?: {
    launched: Promise<Launched>;
    connection: Promise<Connection>;
    giveUp: AbortController;
    hasAnswered?: boolean;
  };
  #gone: Promise<unknown> = Promise.resolve();
  #agentTurns: AgentTurn[] = [];
  #closed = false;

  constructor(owner: LinkOwner) {
    this.#owner = owner;
  }

  get isLive(): boolean {
    return this.#live !== undefined;
  }

  /** Whether the live process has completed a turn. */
  get hasAnswered(): boolean {
    return this.#live?.hasAnswered ?? false;
  }

  get hasAgentTurn(): boolean {
    return this.#agentTurns.length > 0;
  }

  /** The live connection. If there is none, starts the agent, once its last process is gone. */
  connect(): Promise<Connection> {
    if (this.#live) return this.#live.connection;
    if (this.#closed) return Promise.reject(new DroverError("agent_exited", "The session was closed."));
    const giveUp = new AbortController();
    const launched = this.#gone.then(() => this.#open(giveUp.signal));
    const live = { launched, connection: launched.then(({ connection }) => connection), giveUp };
    this.#live = live;
    const forget = (): void => {
      if (this.#live === live) void this.release();
    };
    live.connection.then(async ({ closed }) => {
      const cause = await closed;
      if (cause) this.#owner.emit({ type: "notice", level: "warning", message: cause.message });
      forget();
    }, forget);
    return live.connection;
  }

  /** Waits until the agent is up. If `signal` aborts first, the start is called off, and it throws the signal's reason. */
  async ready(signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    const unlisten = onAbort(signal, () => void this.release());
    try {
      await this.connect();
    } finally {
      unlisten();
      signal?.throwIfAborted();
    }
  }

  /** Runs a turn. A turn that the agent began just before is reported as part of it, since turns never overlap. */
  prompt(prompt: Prompt, turn: TurnContext, steering: Steering): Promise<Outcome> {
    return this.#supervise(turn, async () => {
      const connection = await this.connect();
      while (this.hasAgentTurn) await this.#agentTurns.shift()!.adopt(turn);
      if (turn.signal.aborted) return { status: "interrupted" };
      const outcome = put(connection, prompt, turn);
      steering.open(connection);
      return outcome;
    });
  }

  /** Follows the turn that the agent began by itself. */
  adopt(turn: TurnContext, steering: Steering): Promise<Outcome> {
    this.#live?.connection.then(
      (connection) => steering.open(connection),
      () => {},
    );
    return this.#supervise(turn, async () => this.#agentTurns.shift()?.adopt(turn) ?? { status: "interrupted" });
  }

  /** Stops the agent. Resolves once its processes are gone. */
  async release(): Promise<void> {
    const live = this.#live;
    if (live) {
      this.#live = undefined;
      this.#agentTurns = [];
      live.giveUp.abort();
      this.#gone = live.launched.then(({ connection, cleanUp }) => connection.close().finally(cleanUp)).catch(() => {});
      this.#owner.onChange();
    }
    await this.#gone;
  }

  /** Stops the agent for good. */
  close(): Promise<void> {
    this.#closed = true;
    return this.release();
  }

  #open(signal: AbortSignal): Promise<Launched> {
    const { emit, approve, question, backPressure, launch, onChange } = this.#owner;
    const agentTurn: SessionListener["agentTurn"] = (run) => {
      this.#agentTurns.push(new AgentTurn(run));
      onChange();
    };
    return launch({ signal, listener: { emit, approve, question, backPressure, agentTurn } });
  }

  /** Bounds the wait for a cancelled turn, and retires a process that has broken down. */
  async #supervise(turn: TurnContext, work: () => Promise<Outcome>): Promise<Outcome> {
    if (turn.signal.aborted) return { status: "interrupted" };
    const overdue = deferred<undefined>();
    let cancelTimer: (() => void) | undefined;
    const unlisten = onAbort(turn.signal, () => {
      cancelTimer = startTimer(cancelGraceMs, () => overdue.resolve(undefined));
    });
    try {
      const outcome = await Promise.race([work(), overdue.promise]);
      if (!outcome || (outcome.status === "failed" && fatal.has(outcome.error.code))) await this.release();
      if (this.#live && outcome?.status === "completed") this.#live.hasAnswered = true;
      return outcome ?? { status: "interrupted" };
    } finally {
      unlisten();
      cancelTimer?.();
    }
  }
}

/** Uses the agent's own way to answer in a shape where it has one that takes this schema, and else asks in words. */
function put(connection: Connection, { input, schema }: Prompt, turn: TurnContext): Promise<Outcome> {
  if (!schema) return connection.prompt(input, turn);
  const inWords = (): Promise<Outcome> => connection.prompt([...input, words(describeShape(schema))], turn);
  const own = connection.promptTyped?.(input, schema, turn);
  return (
    own?.catch((error: unknown) =>
      toFailure(error, "protocol").code === "unsupported" ? inWords() : Promise.reject(error),
    ) ?? inWords()
  );
}

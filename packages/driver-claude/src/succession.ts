import { isDeepStrictEqual } from "node:util";
import { deferred, DroverError, type Failure, type JsonSchema, type Outcome, toFailure } from "@drover/core";
import type { Conversation } from "./conversation.ts";
import { type ClaudeProcess, closedByUs } from "./process.ts";

/** Starts the process that continues a conversation. */
export type Restart = (
  schema: JsonSchema | undefined,
  from: Conversation,
  signal: AbortSignal,
) => Promise<ClaudeProcess>;

/** The processes of one connection, one at a time. Claude Code takes a schema only as it starts, and for every turn. */
export class Succession {
  /** The process that has the conversation, or that last had it. */
  current: ClaudeProcess;
  /** Present while a process is being replaced. It resolves once the prompt that caused this is sent, or refused. */
  change?: Promise<void>;

  readonly #restart: Restart;
  readonly #closing = new AbortController();
  readonly #closed = deferred<Failure | undefined>();
  #retired?: ClaudeProcess;
  #isOver = false;

  constructor(first: ClaudeProcess, restart: Restart) {
    this.#restart = restart;
    this.current = this.#watch(first);
  }

  /** Resolves once the last process is gone. */
  get closed(): Promise<Failure | undefined> {
    return this.#closed.promise;
  }

  /** Runs a turn on a process that has this schema. */
  async run(schema: JsonSchema | undefined, turn: (current: ClaudeProcess) => Promise<Outcome>): Promise<Outcome> {
    if (this.change) throw new DroverError("session_busy", "Claude Code is about to start a turn. Wait for it.");
    // The process itself refuses a turn while it is busy, and fails one after it has gone.
    const stays = this.#isOver || this.current.conversation.busy || isDeepStrictEqual(schema, this.current.schema);
    if (stays) return turn(this.current);
    const changed = deferred();
    this.change = changed.promise;
    try {
      const failure = await this.#replace(schema);
      return failure ? { status: "failed", error: failure } : turn(this.current);
    } finally {
      this.change = undefined;
      changed.resolve();
    }
  }

  /** Stops the process, and any that is starting. */
  async close(): Promise<void> {
    this.#closing.abort();
    await this.current.close();
    await this.change;
    await this.current.close();
  }

  async #replace(schema: JsonSchema | undefined): Promise<Failure | undefined> {
    const old = this.current;
    this.#retired = old;
    await old.close();
    const { signal } = this.#closing;
    try {
      signal.throwIfAborted();
      this.current = this.#watch(await this.#restart(schema, old.conversation, signal));
    } catch (error) {
      const failure = signal.aborted ? undefined : toFailure(error, "agent_exited");
      this.#end(failure);
      return failure ?? closedByUs;
    }
    return signal.aborted ? closedByUs : undefined;
  }

  #watch(started: ClaudeProcess): ClaudeProcess {
    void started.closed.then((failure) => started !== this.#retired && this.#end(failure));
    return started;
  }

  #end(failure: Failure | undefined): void {
    this.#isOver = true;
    this.#closed.resolve(failure);
  }
}

import { type AgentEvent, type Deferred, deferred, type Failure, type Outcome } from "@drover/core";
import { watchSomeCommands } from "@drover/process";
import type { Server } from "./server.ts";
import { Steers } from "./steers.ts";
import { Translator } from "./translate.ts";
import { terminalPage, termination } from "./wire.ts";

/** A killed command is gone long before this. What it detached from itself may stay until the session closes. */
const commandEndMs = 1000;

/** One turn of one thread as Codex runs it, from `turn/started` on. The thread is the session's or a subagent's. */
export class ThreadTurn {
  readonly threadId: string;
  readonly id: string;
  readonly output: Translator;
  readonly steers: Steers;
  /** An error after which Codex said that it would not retry. */
  failure?: Failure;

  readonly #server: Server;
  readonly #ended = deferred();
  /** Made only for a turn that is being stopped: a promise for the exit of each command that outlived it. */
  readonly #exits = new Map<string, Deferred<void>>();
  #stopped?: Promise<void>;

  constructor(server: Server, threadId: string, id: string, emit: (event: AgentEvent) => void) {
    this.#server = server;
    this.threadId = threadId;
    this.id = id;
    this.output = new Translator(id, emit);
    this.steers = new Steers(server.rpc, threadId, id);
  }

  /** Interrupts the turn, once, and resolves when it has ended and its commands have exited. */
  stop(): Promise<void> {
    this.#stopped ??= this.#stop();
    return this.#stopped;
  }

  /** Notes that Codex has ended the turn. */
  end(): void {
    for (const { type, id } of this.#stopped ? this.output.tools.values() : []) {
      if (type === "commandExecution") this.#exits.set(id, deferred());
    }
    this.steers.end();
    this.#ended.resolve();
  }

  /** Notes an item that completed after the turn did. */
  exited(itemId: string): void {
    this.#exits.get(itemId)?.resolve();
  }

  /** The outcome that Codex's final report stands for. Success needs every signal to agree. */
  outcome(status: string | null | undefined, failure = this.failure): Outcome {
    if (status === "interrupted") return { status };
    if (failure) return { status: "failed", error: failure };
    const { answer } = this.output;
    if (status === "completed" && answer !== undefined) return { status, text: answer };
    const error: Failure =
      status === "completed"
        ? { code: "model_error", message: "Codex ended the turn without an answer. Send the prompt again." }
        : { code: "protocol", message: `Codex ended the turn with the status "${status}" and gave no reason.` };
    return { status: "failed", error };
  }

  async #stop(): Promise<void> {
    const { threadId } = this;
    const { rpc, agent } = this.#server;
    // If the turn has just ended, this is refused or never answered. Either way `turn/completed` comes.
    rpc.call("turn/interrupt", { threadId, turnId: this.id }, () => {});
    await this.#ended.promise;
    if (this.#exits.size === 0) return;
    // An interrupt leaves commands running. Those of earlier turns, such as a development server, are meant to.
    let cursor: string | null | undefined;
    const running: { itemId: string; processId: string }[] = [];
    do {
      const page = await rpc.request("thread/backgroundTerminals/list", { threadId, cursor }, terminalPage);
      running.push(...page.data.filter(({ itemId }) => this.#exits.has(itemId)));
      cursor = page.nextCursor;
    } while (cursor);
    // Codex reports a command's end when it has sent the signal. A sandbox takes a moment to pass that on.
    const commandsGone = await watchSomeCommands(agent.pid, running.length);
    const kills = running.map(async ({ itemId, processId }) => {
      const params = { threadId, processId };
      const { terminated } = await rpc.request("thread/backgroundTerminals/terminate", params, termination);
      if (terminated) await this.#exits.get(itemId)?.promise;
    });
    await Promise.all(kills);
    await commandsGone(commandEndMs);
  }
}

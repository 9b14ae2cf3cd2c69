import { setTimeout as sleep } from "node:timers/promises";
import { deferred, DroverError, type Failure, type Lease, type StoreConnection, toFailure } from "@drover/core";
import type { HostConfig } from "../api/host-options.ts";
import type { SessionState } from "../machine/state.ts";
import { loadState, notFound } from "../reading/load-state.ts";
import { type Command, type CommandName, execute, type Reply, valueOf } from "./commands.ts";
import { clearLeftovers, ownerOf, ownerOfSpare, type Unstored } from "./launch.ts";
import { Line } from "./line.ts";
import { Runner } from "./runner.ts";

/** How a session that does not exist yet begins. */
export interface Birth {
  readonly state: () => Promise<SessionState>;
  /** Set if we made the id up, so that no earlier host can have left anything. */
  readonly isFresh: boolean;
}

/** What one process answers another. `leaving` means that the command did not run. */
type Answer = { readonly value: unknown } | { readonly error: Failure } | { readonly leaving: true };

/** How long an owner that is on its way out is given before it is asked again. */
const handOverMs = 20;

/** Gets each command to its session's owner. If a session has none, this host becomes it, until its runner retires. */
export class Ownership {
  /** By session id. It outlasts a runner, so that an idle session can resume. */
  readonly unstored = new Map<string, Unstored>();

  readonly #config: HostConfig;
  readonly #store: StoreConnection;
  readonly #runners = new Map<string, Runner>();
  readonly #lines = new Map<string, Line>();
  #closing?: Promise<void>;

  constructor(config: HostConfig, store: StoreConnection) {
    this.#config = config;
    this.#store = store;
  }

  /** Set once the host has begun to close. */
  get closing(): Promise<void> | undefined {
    return this.#closing;
  }

  /** The session's runner, if this host has one now. */
  peek(sessionId: string): Runner | undefined {
    return this.#runners.get(sessionId);
  }

  /** Runs a command on the session's owner. Commands for one session run in the order given. */
  async command<Name extends CommandName>(
    sessionId: string,
    name: Name,
    args: Command<Name>["args"],
  ): Promise<Reply<Name>> {
    const command = { name, args };
    return (await valueOf(await this.#reach(sessionId, (runner) => execute(runner, command), command))) as Reply<Name>;
  }

  /** Runs `here` if this host is or can become the session's owner. Else it sends `elsewhere`, and gives null. */
  reach<Value>(
    sessionId: string,
    here: (runner: Runner) => Promise<Value>,
    elsewhere: Command<"ping" | "send">,
    birth?: Birth,
  ): Promise<Value | null> {
    return this.#reach(sessionId, here, elsewhere, birth) as Promise<Value | null>;
  }

  #reach(
    sessionId: string,
    here: (runner: Runner) => Promise<unknown>,
    elsewhere: Command,
    birth?: Birth,
  ): Promise<unknown> {
    const deliver = async (own: () => Promise<Runner | undefined>): Promise<unknown> => {
      for (;;) {
        const runner = await own();
        const answer = runner ? await runner.attend(() => here(runner)) : await this.#ask(sessionId, elsewhere);
        if (answer) return answer.value;
      }
    };
    const own = (): Promise<Runner | undefined> => this.#own(sessionId, birth);
    // These two wait for the agent, and must not hold up a cancel.
    if (elsewhere.name === "feed" || elsewhere.name === "history") return deliver(() => this.#inLine(sessionId, own));
    return this.#inLine(sessionId, () => deliver(own));
  }

  /** Runs `work` on a session that has no owner, without a runner. Undefined if it has one. */
  async borrow<Value>(sessionId: string, work: (lease: Lease) => Promise<Value>): Promise<Value | undefined> {
    const lease = await this.#store.claim(sessionId, (command) => serve(undefined, command));
    return lease && work(lease).finally(() => lease.release());
  }

  /** Closes what a dead owner left open. It does nothing if the session's owner lives. */
  async recover(sessionId: string): Promise<void> {
    if (this.#closing || this.#runners.has(sessionId) || this.#lines.has(sessionId)) return;
    await this.#inLine(sessionId, () => this.#own(sessionId));
  }

  /** Closes every session that it owns, and takes no more. */
  close(): Promise<void> {
    const closeAll = (): Promise<unknown> => Promise.all([...this.#runners.values()].map((runner) => runner.close()));
    const drained = (): Promise<unknown> => Promise.all([...this.#lines.values()].map((line) => line.join(() => {})));
    // Twice, since a claim may be under way.
    return (this.#closing ??= Promise.all([closeAll(), drained()])
      .then(closeAll)
      .then(() => {}));
  }

  #inLine<Value>(sessionId: string, work: () => Promise<Value>): Promise<Value> {
    const line = this.#lines.get(sessionId) ?? new Line();
    this.#lines.set(sessionId, line);
    return line.join(work).finally(() => line.isEmpty && this.#lines.delete(sessionId));
  }

  async #own(sessionId: string, birth?: Birth): Promise<Runner | undefined> {
    const known = this.#runners.get(sessionId);
    if (known?.isLeaving) await known.retired;
    if (this.#closing) throw new DroverError("invalid_options", "This host is closed. Create another to go on.");
    if (known && !known.isLeaving) return known;

    const born = deferred<Runner | undefined>();
    const lease = await this.#store.claim(sessionId, async (command) => serve(await born.promise, command));
    if (!lease) return undefined;
    let runner: Runner;
    try {
      if (!birth?.isFresh) await clearLeftovers(ownerOf(this.#store, sessionId));
      const state = (await loadState(this.#store, sessionId)) ?? (await birth?.state());
      if (!state) throw notFound(sessionId);
      if (state.spareId) await clearLeftovers(ownerOfSpare(this.#store, state.spareId));
      runner = new Runner({ config: this.#config, store: this.#store, lease }, state);
    } catch (error) {
      born.resolve(undefined);
      await lease.release();
      throw error;
    }
    runner.unstored = this.unstored.get(sessionId);
    this.#runners.set(sessionId, runner);
    void runner.retired.then(() => this.#runners.delete(sessionId));
    born.resolve(runner);
    await runner.tenure.hold(runner.submit({ type: "recover" }));
    return this.#own(sessionId, birth);
  }

  /** Undefined if the command should be tried again. */
  async #ask(sessionId: string, command: Command): Promise<{ value: unknown } | undefined> {
    const asked = await this.#store.ask(sessionId, command);
    // The owner died. These two may have reached its agent, and the others are safe to give to its successor.
    if (asked.status === "lost" && (command.name === "steer" || command.name === "feed")) return { value: null };
    // Another host wrote it, and the store's format version vouches for its shape.
    const answer = asked.status === "answered" ? (asked.reply as Answer) : undefined;
    if (answer && "error" in answer) throw DroverError.from(answer.error);
    if (answer && "value" in answer) return answer;
    await sleep(handOverMs);
    return undefined;
  }
}

/** A host that only passes through, to recover a session, must not end up running another's turns. */
async function serve(runner: Runner | undefined, command: unknown): Promise<Answer> {
  try {
    const done = runner?.isAtWork ? await runner.attend(() => execute(runner, command as Command), true) : undefined;
    return done ? { value: await valueOf(done.value) } : { leaving: true };
  } catch (error) {
    return { error: toFailure(error, "store") };
  }
}

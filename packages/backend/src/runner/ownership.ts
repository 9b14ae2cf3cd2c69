import { DroverError, type StoreConnection } from "@drover/core";
import type { HostConfig } from "../api/host-options.ts";
import type { SessionState } from "../machine/state.ts";
import { loadState, notFound } from "../reading/load-state.ts";
import type { Unstored } from "./launch.ts";
import { Runner } from "./runner.ts";

/** The sessions that one host owns. It claims each when it is needed, and forgets it when its runner retires. */
export class Ownership {
  /** By session id. It outlasts a runner, so that an idle session can resume. */
  readonly unstored = new Map<string, Unstored>();

  readonly #config: HostConfig;
  readonly #store: StoreConnection;
  readonly #runners = new Map<string, Runner>();
  readonly #lines = new Map<string, Promise<unknown>>();
  #closing?: Promise<void>;

  constructor(config: HostConfig, store: StoreConnection) {
    this.#config = config;
    this.#store = store;
  }

  /** The session's runner, if this host has one now. */
  peek(sessionId: string): Runner | undefined {
    return this.#runners.get(sessionId);
  }

  /**
   * Runs `work` on the session's runner. Calls for one session run one at a time, in the order made.
   *
   * @param create - Gives the state of a session that does not exist yet. Without it, such a session is an error.
   */
  with<Value>(
    sessionId: string,
    work: (runner: Runner) => Promise<Value>,
    create?: () => Promise<SessionState>,
  ): Promise<Value> {
    const done = (this.#lines.get(sessionId) ?? Promise.resolve()).then(async () => {
      let runner = this.#runners.get(sessionId);
      if (runner?.retiring) await runner.retired;
      if (!runner || runner.retiring) runner = await this.#claim(sessionId, create);
      this.#assertOpen();
      return work(runner);
    });
    const line: Promise<unknown> = done
      .catch(() => {})
      .then(() => this.#lines.get(sessionId) === line && this.#lines.delete(sessionId));
    this.#lines.set(sessionId, line);
    return done;
  }

  /** Closes every session that it owns, and takes no more. */
  close(): Promise<void> {
    return (this.#closing ??= this.#closeAll());
  }

  /** Like `with`, for work that stops something. If the host is closing, that does the job. */
  async stopping<Value>(sessionId: string, work: (runner: Runner) => Promise<Value>): Promise<Value | void> {
    return this.with(sessionId, work).catch((error: unknown) => this.#closing ?? Promise.reject(error));
  }

  async #closeAll(): Promise<void> {
    const closeAll = (): Promise<unknown> => Promise.allSettled([...this.#runners.values()].map(closeRunner));
    await Promise.all([closeAll(), ...this.#lines.values()]);
    // A claim that was under way has finished by now.
    await closeAll();
  }

  async #claim(sessionId: string, create?: () => Promise<SessionState>): Promise<Runner> {
    this.#assertOpen();
    const lease = await this.#store.claim(sessionId);
    if (!lease) throw new DroverError("session_busy", `Session "${sessionId}" is in use by another host.`);
    try {
      const state = (await loadState(this.#store, sessionId)) ?? (await create?.());
      if (!state) throw notFound(sessionId);
      const runner = new Runner(this.#config, lease, state);
      runner.unstored = this.unstored.get(sessionId);
      this.#runners.set(sessionId, runner);
      void runner.retired.then(() => this.#runners.delete(sessionId));
      return runner;
    } catch (error) {
      await lease.release();
      throw error;
    }
  }

  #assertOpen(): void {
    if (this.#closing) throw new DroverError("invalid_options", "This host is closed. Create another to go on.");
  }
}

/** Ends the session's turns, and resolves once its processes are gone. */
export async function closeRunner(runner: Runner): Promise<void> {
  const stored = runner.retiring ? undefined : runner.submit({ type: "close" });
  await Promise.allSettled([stored, runner.retired]);
}

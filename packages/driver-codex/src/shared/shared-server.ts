import { deferred, type Failure, type Opening, prepareOpen, toFailure, within } from "@drover/core";
import type { CodexOptions } from "../options.ts";
import { closedByHost, type ServerProcess, startServer } from "../server.ts";
import { Switchboard, type Tenant } from "./switchboard.ts";

/** How long a session's threads have to stop. After that, only the end of the server can stop them. */
const unloadMs = 15_000;

/** One server for several sessions, from the first one's arrival until the last has left. */
export class SharedServer {
  readonly cwd: string;
  readonly started: Promise<ServerProcess>;
  readonly board = new Switchboard();

  readonly #giveUp = new AbortController();
  readonly #watchers = new Set<(failure: Failure) => void>();
  #onRetired: (() => void) | undefined;
  #leaving = 0;
  /** Ends the current pause in reading. */
  #resume?: () => void;

  /** `onRetired` is called once, when the server takes no more sessions. */
  constructor(options: CodexOptions, { cwd, trustProject, strict, mcpServers }: Opening, onRetired: () => void) {
    this.cwd = cwd;
    this.#onRetired = onRetired;
    const listener = { backPressure: () => this.#backPressure() };
    // It has no owner: a sweep for one session must not find it.
    const settings = { cwd, trustProject, strict, mcpServers, raw: true, signal: this.#giveUp.signal, listener };
    this.started = startServer(options, prepareOpen("codex", settings), {
      emit: (event) => this.board.emit(event),
      divert: (message, line) => this.board.route(message, line),
      onCall: (call, rpc) => this.board.receive(call, rpc),
    });
    void this.started
      .then(({ agent }) => agent.closed)
      .catch((error: unknown) => toFailure(error, "agent_exited"))
      .then((failure) => {
        this.#retire();
        return this.#watchers.forEach((watcher) => watcher(failure ?? closedByHost));
      });
  }

  /** Calls `watcher` when the server has gone, and gives the way to stop waiting for that. */
  watch(watcher: (failure: Failure) => void): () => void {
    this.#watchers.add(watcher);
    return () => void this.#watchers.delete(watcher);
  }

  /** Stops a session's threads, or the whole server if it was the last. */
  async leave(tenant: Tenant): Promise<void> {
    this.board.tenants.delete(tenant);
    const isLast = this.board.tenants.size === 0;
    if (isLast) {
      this.#retire();
      this.#giveUp.abort();
    }
    // Codex's confirmation has to be read, however slow another session's reader is.
    this.#leaving++;
    this.#resume?.();
    if (isLast || this.board.holdsThreads(tenant)) {
      const server = await this.started.catch(() => undefined);
      if (server) await (isLast ? server.agent.close() : this.#unload(tenant, server));
    }
    this.#leaving--;
  }

  async #unload(tenant: Tenant, { agent, rpc }: ServerProcess): Promise<void> {
    const gone = Promise.race([this.board.unload(tenant, rpc), agent.closed]).then(() => true);
    if (await within(unloadMs, gone)) return;
    agent.fail({ code: "timeout", message: "The shared Codex server was stopped: it would not end a closed session." });
    await agent.closed;
  }

  /** There is one pipe, so a session that has just been given more than it can take holds up all of them. */
  #backPressure(): Promise<void> | undefined {
    const waits = this.board.takeServed().flatMap((tenant) => tenant.backPressure() ?? []);
    if (waits.length === 0 || this.#leaving > 0) return undefined;
    const resumed = deferred();
    this.#resume = () => resumed.resolve();
    return Promise.race([Promise.all(waits).then(() => {}), resumed.promise]);
  }

  #retire(): void {
    this.#onRetired?.();
    this.#onRetired = undefined;
  }
}

import { deferred } from "@drover/core";
import type { Rpc } from "../rpc.ts";
import { type Call, isFields } from "../wire.ts";

/** Follows a thread on a shared server far enough to stop and unload it, when its session no longer listens. */
export class LoadedThread {
  readonly #id: string;
  readonly #closed = deferred();
  /** The running turn's id, or null for a turn that was asked for and cannot be interrupted yet. */
  #turn: string | null | undefined;
  /** Set once the thread is to be unloaded. */
  #rpc?: Rpc;

  constructor(id: string) {
    this.#id = id;
  }

  /** Resolves once Codex has let go of the thread and of its lock. */
  get closed(): Promise<void> {
    return this.#closed.promise;
  }

  /** Notes that a turn was asked for. */
  expectTurn(): void {
    this.#turn ??= null;
  }

  /** Notes that Codex refused it. */
  expectNoTurn(): void {
    if (this.#turn === null) this.#advance(undefined);
  }

  note({ method, params: { turn } }: Call): void {
    if (method === "turn/started" && isFields(turn)) this.#advance(String(turn.id));
    else if (method === "turn/completed") this.#advance(undefined);
    else if (method === "thread/closed") this.#closed.resolve();
  }

  /** Codex unloads only an idle thread, and reports no turns after an unsubscribe. So the turn is ended first. */
  unload(rpc: Rpc): void {
    if (this.#rpc) return;
    this.#rpc = rpc;
    this.#advance(this.#turn);
  }

  #advance(turnId: string | undefined | null): void {
    this.#turn = turnId;
    const threadId = this.#id;
    if (turnId === null) return;
    if (turnId !== undefined) return this.#rpc?.call("turn/interrupt", { threadId, turnId }, () => {});
    this.#rpc?.call("thread/unsubscribe", { threadId }, (_, result) => {
      if (isFields(result) && result.status === "notLoaded") this.#closed.resolve();
    });
  }
}

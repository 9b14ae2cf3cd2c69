import { deferred, type Listener, onAbort, type Outcome, type TurnContext } from "@drover/core";
import type { Delivery } from "./steers.ts";
import type { ThreadTurn } from "./thread-turn.ts";

/** A turn as the host sees it: one turn of the session's thread, and the subagents' turns that it leads to. */
export class HostTurn {
  /** Codex's id for the turn, once known. */
  id?: string;

  readonly #context: TurnContext;
  readonly #onBroken: (error: unknown) => void;
  readonly #onEnd: () => void;
  readonly #outcome = deferred<Outcome>();
  /** The turn of the session's own thread once Codex has started it, or nothing if it never does. */
  readonly #main = deferred<ThreadTurn | undefined>();
  readonly #running = new Set<ThreadTurn>();
  readonly #stopping = new Map<ThreadTurn, Promise<void>>();
  readonly #ignoreCancel: () => void;
  /** What the turn ends as, once it has been told to stop. */
  #verdict?: Outcome;
  #isOpen = true;

  /** `onBroken` must retire the process: it is called when a command could not be stopped. */
  constructor(context: TurnContext, onEnd: () => void, onBroken: (error: unknown) => void) {
    this.#context = context;
    this.#onEnd = onEnd;
    this.#onBroken = onBroken;
    this.#ignoreCancel = onAbort(context.signal, () => this.stop({ status: "interrupted" }));
  }

  get outcome(): Promise<Outcome> {
    return this.#outcome.promise;
  }

  /** The turn's listener, until its outcome is given. */
  get listener(): Listener | undefined {
    return this.#isOpen ? this.#context : undefined;
  }

  /** Takes on a turn that Codex has started. Only from then on can it be interrupted. */
  add(turn: ThreadTurn): void {
    this.#running.add(turn);
    if (turn.id === this.id) this.#main.resolve(turn);
    if (this.#verdict) this.#stopThread(turn);
  }

  /** Adds a message to the turn. Codex refuses one until it has started the turn, so this waits for that. */
  async steer(input: unknown[], clientId: string): Promise<Delivery> {
    const turn = await this.#main.promise;
    return turn && this.#isOpen && this.#running.has(turn) && !this.#verdict
      ? turn.steers.add(input, clientId)
      : "rejected";
  }

  /** Stops the turn and its subagents. It will end as `verdict`, whatever Codex calls it. */
  stop(verdict: Outcome): void {
    this.#verdict ??= verdict;
    for (const turn of this.#running) this.#stopThread(turn);
  }

  /** Passes on the completion of an item whose turn is over. */
  exited(itemId: string): void {
    for (const turn of this.#stopping.keys()) turn.exited(itemId);
  }

  /** Notes that Codex has ended one of the turns. */
  remove(turn: ThreadTurn): void {
    this.#running.delete(turn);
  }

  /** Gives the outcome, as soon as everything that was told to stop has done so. */
  end(outcome: Outcome): void {
    if (this.#stopping.size === 0) return this.abandon(outcome);
    void Promise.all(this.#stopping.values()).then(
      () => this.abandon(outcome),
      () => {},
    );
  }

  /** Gives the outcome now, since nothing is running. */
  abandon(outcome: Outcome): void {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    this.#ignoreCancel();
    this.#main.resolve(undefined);
    this.#outcome.resolve(this.#verdict ?? outcome);
    this.#onEnd();
  }

  #stopThread(turn: ThreadTurn): void {
    const stopped = turn.stop();
    stopped.catch(this.#onBroken);
    this.#stopping.set(turn, stopped);
  }
}

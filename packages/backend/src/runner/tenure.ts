import { startTimer } from "@drover/core";
import { defaultKeepAliveMs } from "../api/open-options.ts";
import { isUnsettled, type SessionState } from "../machine/state.ts";

/** Decides when a runner that has nothing to do retires. */
export class Tenure {
  readonly #look: () => { state: SessionState; hasAgent: boolean };
  readonly #retire: () => void;
  #holds = 0;
  #lingers = true;
  #isOver = false;
  #cancel?: () => void;

  constructor(look: () => { state: SessionState; hasAgent: boolean }, retire: () => void) {
    this.#look = look;
    this.#retire = retire;
  }

  get isOver(): boolean {
    return this.#isOver;
  }

  /** Starts the count again. Call it after each change. */
  review(): void {
    this.#cancel?.();
    const { state, hasAgent } = this.#look();
    if (this.#isOver || this.#holds > 0 || isUnsettled(state)) return;
    // Without keep-alive, only the process that `open` started is ever idle: it waits for the first turn.
    const stays = hasAgent && state.phase === "idle" && this.#lingers;
    this.#cancel = startTimer(stays ? state.settings.keepAliveMs || defaultKeepAliveMs : 0, () => this.end());
  }

  /** Keeps the runner until `work` is done. */
  hold<Value>(work: Promise<Value>): Promise<Value> {
    this.#holds += 1;
    this.review();
    return work.finally(() => {
      this.#holds -= 1;
      this.review();
    });
  }

  /** Retires as soon as there is nothing to do. */
  endWhenIdle(): void {
    this.#lingers = false;
    this.review();
  }

  end(): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#cancel?.();
    this.#retire();
  }
}

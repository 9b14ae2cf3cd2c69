import { type Deferred, deferred, type EventOf, type Failure, type TurnResult } from "@drover/core";
import type { Controls } from "./controls.ts";
import { type TurnJob, watchDeadline } from "./run-turn.ts";
import { Steering } from "./steering.ts";

/** The turns that a runner has accepted and not yet ended, with what they need that is not stored. */
export class OpenTurns {
  readonly #session: Controls;
  readonly #turns = new Map<string, TurnJob & { readonly result: Deferred<TurnResult> }>();

  constructor(session: Controls) {
    this.#session = session;
  }

  add({ turnId, origin, input, options }: EventOf<"turn.queued">): void {
    const result = deferred<TurnResult>();
    const job = { turnId, options, cancel: new AbortController(), steering: new Steering(), result };
    this.#turns.set(turnId, origin === "user" ? { ...job, input } : job);
    void result.promise.then(watchDeadline(job, this.#session));
  }

  job(turnId: string): TurnJob | undefined {
    return this.#turns.get(turnId);
  }

  /** It comes even if the store fails. */
  resultOf(turnId: string): Promise<TurnResult> | undefined {
    return this.#turns.get(turnId)?.result.promise;
  }

  settle(result: TurnResult): void {
    this.#turns.get(result.turnId)?.result.resolve(result);
    this.#turns.delete(result.turnId);
  }

  /** Stops every turn and, once the agent is `gone`, tells its caller. The log is not told: the store has failed. */
  abandon(error: Failure, gone: Promise<void>): void {
    const { id: sessionId, settings } = this.#session.state();
    const failed = { status: "failed", text: "", error, denied: [], driver: settings.driver, sessionId } as const;
    for (const { turnId, cancel } of this.#turns.values()) {
      cancel.abort();
      void gone.then(() => this.settle({ ...failed, turnId }));
    }
  }
}

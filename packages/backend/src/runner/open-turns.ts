import { type Deferred, deferred, type EventOf, type Failure, type Part, type TurnResult } from "@drover/core";
import { discardBaseline } from "../diff/index.ts";
import { driverOf } from "../machine/state.ts";
import type { Controls } from "./controls.ts";
import type { TurnJob } from "./run-turn.ts";
import { Steering } from "./steering.ts";
import { TurnClock } from "./turn-clock.ts";

/** The turns that a runner has accepted and not yet ended, with what they need that is not stored. */
export class OpenTurns {
  readonly #session: Controls;
  readonly #turns = new Map<string, TurnJob & { readonly result: Deferred<TurnResult> }>();

  constructor(session: Controls) {
    this.#session = session;
  }

  add({ turnId, origin, input, options }: EventOf<"turn.queued">): void {
    const result = deferred<TurnResult>();
    const deadlines = [this.#session.state().settings.limits, options.limits].map((set) => ({
      deadline: set?.deadline,
    }));
    // A deadline that has passed fires at once, while the step that queued this turn is still under way.
    const clock = new TurnClock(deadlines, (error) =>
      queueMicrotask(() => this.#session.dispatch({ type: "stop", turnId, cause: { status: "failed", error } })),
    );
    const job = { turnId, options, clock, cancel: new AbortController(), steering: new Steering(), result };
    this.#turns.set(turnId, origin === "user" ? { ...job, input } : job);
    void result.promise.then(() => clock.stop());
  }

  job(turnId: string): TurnJob | undefined {
    return this.#turns.get(turnId);
  }

  get running(): TurnJob | undefined {
    return this.job(this.#session.state().turn?.id ?? "");
  }

  /** Adds input to a turn, if that is still running. */
  async inject(turnId: string | undefined, input: readonly Part[]): Promise<"injected" | "rejected" | "unknown"> {
    return this.job(turnId ?? "")?.steering.send(input) ?? "rejected";
  }

  /** Ends the running turn by calling `end`, and drops its diff's baseline unless a later turn inherits that. */
  async tidyAfter(end: () => unknown): Promise<void> {
    const { baseline } = this.#session.state().turn?.options ?? {};
    end();
    const { turn, queue, approvals } = this.#session.state();
    const heirs = [turn, ...queue, ...approvals.map(({ parked }) => parked)];
    if (baseline && !heirs.some((heir) => heir?.options.baseline === baseline)) await discardBaseline(baseline);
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
    const state = this.#session.state();
    const failed = {
      status: "failed",
      text: "",
      error,
      denied: [],
      driver: driverOf(state),
      sessionId: state.id,
    } as const;
    for (const { turnId, cancel } of this.#turns.values()) {
      cancel.abort();
      void gone.then(() => this.settle({ ...failed, turnId }));
    }
  }
}

import { randomUUID } from "node:crypto";
import {
  type AgentEvent,
  type Deferred,
  deferred,
  DroverError,
  type Failure,
  type Lease,
  startTimer,
  type TurnResult,
} from "@drover/core";
import type { HostConfig } from "../api/host-options.ts";
import { defaultKeepAliveMs } from "../api/open-options.ts";
import type { SessionState } from "../machine/state.ts";
import type { Effect, Machine } from "../machine/step.ts";
import { type Stimulus, transition } from "../machine/transition.ts";
import { AgentLink } from "./agent-link.ts";
import { ApprovalDesk } from "./approval-desk.ts";
import type { Controls } from "./controls.ts";
import { DeltaMerger } from "./delta-merger.ts";
import { Journal } from "./journal.ts";
import { launchFor, type Unstored } from "./launch.ts";
import { runTurn, type TurnJob, watchDeadline } from "./run-turn.ts";

/**
 * Owns one session while it is active. It feeds the pure `transition` with all that happens, stores the events that
 * come out, and then runs the effects. It retires when the session closes, has been idle, or cannot be stored.
 */
export class Runner {
  readonly link: AgentLink;
  unstored?: Unstored;
  /** Set from the moment that it takes no more work. Resolves once the processes are gone and the lease is free. */
  retiring?: Promise<void>;

  readonly #config: HostConfig;
  readonly #lease: Lease;
  readonly #journal: Journal;
  readonly #desk: ApprovalDesk;
  readonly #controls: Controls;
  readonly #merger = new DeltaMerger((event, turnId) => void this.#step({ type: "report", event, turnId }));
  readonly #turns = new Map<string, TurnJob & { readonly result: Deferred<TurnResult> }>();
  readonly #retired = deferred();
  #machine: Machine;
  #trial?: { readonly state: SessionState; readonly unstored?: Unstored; readonly events: AgentEvent[] };
  #failure?: Failure;
  #holds = 0;
  #cancelIdleTimer?: () => void;

  constructor(config: HostConfig, lease: Lease, session: SessionState) {
    this.#config = config;
    this.#lease = lease;
    this.#machine = { session };
    this.#journal = new Journal(lease, (failure) => this.#abandon(failure));
    this.#controls = {
      state: () => this.state,
      dispatch: (stimulus) => void this.#dispatch(stimulus),
      report: (event, turnId) => this.#merger.push(event, turnId),
    };
    this.#desk = new ApprovalDesk(this.#controls, config.approve);
    this.link = new AgentLink({
      launch: () => launchFor(config.drivers, this.#trial ?? this),
      emit: (event) => (this.#trial ? this.#trial.events.push(event) : this.#merger.push(event)),
      approve: (action, withdrawn) => this.#desk.ask(action, withdrawn),
      backPressure: () => this.#journal.backlog,
      onChange: () => queueMicrotask(() => this.#whenIdle()),
    });
    this.#whenIdle();
  }

  get state(): SessionState {
    return this.#machine.session;
  }

  /** Resolves when it has retired. */
  get retired(): Promise<void> {
    return this.#retired.promise;
  }

  /** Applies a stimulus, and resolves once its events are stored. */
  async submit(stimulus: Stimulus): Promise<void> {
    if (!(await this.#dispatch(stimulus))) throw DroverError.from(this.#failure!);
  }

  /** Starts the agent as `state` describes it. Nothing is recorded unless that works. */
  async open(state: SessionState, unstored?: Unstored, signal?: AbortSignal): Promise<void> {
    const events: AgentEvent[] = [];
    this.#trial = { state, unstored, events };
    await this.hold(this.link.ready(signal)).finally(() => (this.#trial = undefined));
    this.unstored = unstored;
    void this.#dispatch({ type: "open", settings: state.settings });
    for (const event of events) this.#merger.push(event);
    await this.stored();
  }

  /** Resolves once all that has happened so far is stored. */
  async stored(): Promise<void> {
    if (!(await this.#journal.write([], this.state))) throw DroverError.from(this.#failure!);
  }

  /** The result of a turn that this runner has accepted and not yet ended. It comes even if the store fails. */
  resultOf(turnId: string): Promise<TurnResult> | undefined {
    return this.#turns.get(turnId)?.result.promise;
  }

  /** Keeps the runner from retiring as idle until `work` is done. */
  hold<Value>(work: Promise<Value>): Promise<Value> {
    this.#holds += 1;
    this.#whenIdle();
    return work.finally(() => {
      this.#holds -= 1;
      this.#whenIdle();
    });
  }

  #dispatch(stimulus: Stimulus): Promise<boolean> {
    this.#merger.flush();
    return this.#step(stimulus);
  }

  #step(stimulus: Stimulus): Promise<boolean> {
    const { session, stopping, closing, events, effects } = transition(
      this.#machine,
      stimulus,
      new Date().toISOString(),
    );
    this.#machine = { session, stopping, closing };
    for (const event of events) {
      if (event.type !== "turn.queued") continue;
      const input = event.origin === "user" ? event.input : undefined;
      const { turnId, limits } = event;
      const result = deferred<TurnResult>();
      this.#turns.set(turnId, { turnId, input, limits, cancel: new AbortController(), result });
      void result.promise.then(watchDeadline({ turnId, limits }, this.#controls));
    }
    const stored = this.#journal.write(events, session);
    const { onEvent } = this.#config;
    if (onEvent) for (const event of events) stored.then((ok) => ok && onEvent(event)).catch(() => {});
    if (effects.length > 0) void stored.then((ok) => ok && effects.forEach((effect) => this.#perform(effect)));
    this.#whenIdle();
    return stored;
  }

  #perform(effect: Effect): void {
    switch (effect.type) {
      case "run":
        return void this.#run(this.#turns.get(effect.turnId)!);
      case "abort":
        return this.#turns.get(effect.turnId)?.cancel.abort();
      case "settle":
        this.#turns.get(effect.result.turnId)?.result.resolve(effect.result);
        return void this.#turns.delete(effect.result.turnId);
      case "consult":
        return void this.#desk.consult(effect.request, effect.turnId);
      case "answer":
        return this.#desk.answer(effect.approvalId, effect.decision);
      case "retire":
        return this.#retire();
    }
  }

  async #run(job: TurnJob): Promise<void> {
    if (this.#machine.stopping) job.cancel.abort();
    const outcome = await runTurn(job, { session: this.#controls, link: this.link, desk: this.#desk });
    void this.#dispatch({ type: "finished", turnId: job.turnId, outcome });
  }

  /** With nothing to do, takes over a turn that the agent began, or else starts the count to retirement. */
  #whenIdle(): void {
    this.#cancelIdleTimer?.();
    const { phase, approvals, settings } = this.state;
    if (phase === "running" || this.retiring || this.#machine.closing || this.#trial) return;
    if (phase === "idle" && this.link.hasAgentTurn) {
      void this.#dispatch({ type: "agent-turn", turnId: randomUUID() });
    } else if (this.#holds === 0 && approvals.length === 0) {
      // Without keep-alive, only the process that `open` started is ever idle: it waits for the first turn.
      const delayMs = this.link.isLive && phase === "idle" ? settings.keepAliveMs || defaultKeepAliveMs : 0;
      this.#cancelIdleTimer = startTimer(delayMs, () => this.#retire());
    }
  }

  #retire(): void {
    this.#cancelIdleTimer?.();
    this.retiring ??= this.link.close().then(async () => {
      await this.#dispatch({ type: "released" });
      // A lease that cannot be handed back lapses with the store's connection.
      await this.#lease.release().catch(() => {});
      this.#retired.resolve();
    });
  }

  /** Nothing more can be stored, so nothing more may happen. The turns' callers are told, though the log is not. */
  #abandon(error: Failure): void {
    this.#failure = error;
    this.#desk.abandon();
    this.#retire();
    const { id: sessionId, settings } = this.state;
    for (const { turnId, cancel, result } of this.#turns.values()) {
      cancel.abort();
      const failed = {
        status: "failed",
        text: "",
        error,
        denied: [],
        driver: settings.driver,
        sessionId,
        turnId,
      } as const;
      void this.retired.then(() => result.resolve(failed));
    }
  }
}

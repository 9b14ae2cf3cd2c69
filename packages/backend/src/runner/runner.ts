import { randomUUID } from "node:crypto";
import {
  type AgentEvent,
  deferred,
  type Keep,
  type Lease,
  type Part,
  startTimer,
  type StoreConnection,
} from "@drover/core";
import type { HostConfig } from "../api/host-options.ts";
import { defaultKeepAliveMs } from "../api/open-options.ts";
import { keepFor } from "../api/retention.ts";
import { isUnsettled, type SessionState } from "../machine/state.ts";
import type { Effect, Machine } from "../machine/step.ts";
import { type Stimulus, transition } from "../machine/transition.ts";
import { AgentLink } from "./agent-link.ts";
import { ApprovalDesk } from "./approval-desk.ts";
import type { Controls } from "./controls.ts";
import { DeltaMerger } from "./delta-merger.ts";
import { Journal } from "./journal.ts";
import { type Launch, ownerOf, planLaunch, type Unstored } from "./launch.ts";
import { Line } from "./line.ts";
import { OpenTurns } from "./open-turns.ts";
import { runTurn, type TurnJob } from "./run-turn.ts";

/**
 * Owns one session while it is active. It feeds the pure `transition` with all that happens, stores the events that
 * come out, and then runs the effects. It retires when the session closes, has been idle, or cannot be stored.
 */
export class Runner {
  readonly store: StoreConnection;
  readonly link: AgentLink;
  readonly turns: OpenTurns;
  unstored?: Unstored;

  readonly #config: HostConfig;
  readonly #journal: Journal;
  readonly #desk: ApprovalDesk;
  readonly #controls: Controls;
  readonly #line = new Line();
  readonly #merger = new DeltaMerger((event, turnId) => void this.#step({ type: "report", event, turnId }));
  readonly #retired = deferred();
  #machine: Machine;
  #trial?: { readonly state: SessionState; readonly unstored?: Unstored; readonly events: AgentEvent[] };
  #stay: "while useful" | "until idle" | "no longer" = "while useful";
  #holds = 0;
  #cancelIdleTimer?: () => void;

  constructor(
    { config, store, lease }: { config: HostConfig; store: StoreConnection; lease: Lease },
    session: SessionState,
  ) {
    this.store = store;
    this.#config = config;
    this.#machine = { session };
    this.#controls = {
      state: () => this.state,
      dispatch: (stimulus) => void this.#dispatch(stimulus),
      report: (event, turnId) => this.#merger.push(event, turnId),
    };
    this.turns = new OpenTurns(this.#controls);
    this.#desk = new ApprovalDesk(this.#controls, config.approve);
    // If nothing more can be stored, nothing more may happen.
    this.#journal = new Journal(lease, config.onEvent, (failure) => {
      this.#retire();
      this.turns.abandon(failure, this.retired);
    });
    this.link = new AgentLink({
      launch: (options) => this.#planLaunch()(options),
      emit: (event) => (this.#trial ? this.#trial.events.push(event) : this.#merger.push(event)),
      approve: (action, withdrawn) => this.#desk.ask(action, withdrawn),
      backPressure: () => this.#journal.backlog,
      onChange: () => queueMicrotask(() => this.#whenIdle()),
    });
  }

  get state(): SessionState {
    return this.#machine.session;
  }

  /** Whether it takes no more commands. */
  get isLeaving(): boolean {
    return this.#stay === "no longer" || this.#machine.closing !== undefined;
  }

  /** Whether it has an agent, or a turn that needs one. */
  get isAtWork(): boolean {
    return this.link.isLive || this.state.phase === "running";
  }

  /** Resolves once its processes are gone and the session is free. */
  get retired(): Promise<void> {
    return this.#retired.promise;
  }

  /** Runs `work` after the commands before it. Undefined if it did not run, because the runner is leaving by then. */
  attend(work: () => Promise<unknown>, onlyAtWork = false): Promise<{ value: unknown } | undefined> {
    const refuses = (): boolean => this.isLeaving || (onlyAtWork && !this.isAtWork);
    return this.hold(this.#line.join(async () => (refuses() ? undefined : { value: await work() })));
  }

  /** Applies a stimulus, and resolves once its events are stored. */
  async submit(stimulus: Stimulus): Promise<void> {
    void this.#dispatch(stimulus);
    await this.#journal.stored();
  }

  /** Starts the agent as `state` describes it. Nothing is recorded unless that works. */
  async open(state: SessionState, unstored?: Unstored, signal?: AbortSignal): Promise<void> {
    const events: AgentEvent[] = [];
    this.#trial = { state, unstored, events };
    await this.link.ready(signal).finally(() => (this.#trial = undefined));
    this.unstored = unstored;
    void this.#dispatch({ type: "open", settings: state.settings });
    for (const event of events) this.#merger.push(event);
    await this.#journal.stored();
  }

  /** Throws unless this host has what it takes to start the agent. */
  assertCanLaunch(): void {
    this.#planLaunch();
  }

  /** Adds input to a turn, if that is still running. */
  async inject(turnId: string | undefined, input: readonly Part[]): Promise<"injected" | "rejected" | "unknown"> {
    return this.turns.job(turnId ?? "")?.steering.send(input) ?? "rejected";
  }

  /** Drops old events, unless a turn is running or an answer is owed. */
  async trim(keep: Keep): Promise<number> {
    return this.state.turn || this.state.approvals.length > 0 ? 0 : this.#journal.trim(keep);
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

  /** Retires as soon as there is nothing to do. */
  release(): Promise<void> {
    if (this.#stay === "while useful") this.#stay = "until idle";
    this.#whenIdle();
    return this.retired;
  }

  /** Ends its turns and retires, because the host is closing. */
  close(): Promise<void> {
    if (!this.isAtWork) this.#retire();
    else if (!this.isLeaving) void this.#dispatch({ type: "close", by: "host" });
    return this.retired;
  }

  #planLaunch(): Launch {
    return planLaunch(this.#config.drivers, ownerOf(this.store, this.state.id), this.#trial ?? this);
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
    for (const event of events) if (event.type === "turn.queued") this.turns.add(event);
    const stored = this.#journal.write(events, session);
    if (effects.length > 0) void stored.then((ok) => ok && effects.forEach((effect) => this.#perform(effect)));
    this.#desk.watchExpiry();
    this.#whenIdle();
    return stored;
  }

  #perform(effect: Effect): void {
    switch (effect.type) {
      case "run":
        return void this.#run(this.turns.job(effect.turnId)!);
      case "abort":
        return this.turns.job(effect.turnId)?.cancel.abort();
      case "steer":
        return void this.inject(effect.turnId, effect.input).then((outcome) =>
          this.#dispatch({ type: "steered", steerId: effect.steerId, input: effect.input, outcome }),
        );
      case "settle":
        return this.turns.settle(effect.result);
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
    const { phase, settings } = this.state;
    if (phase === "running" || this.isLeaving || this.#trial) return;
    if (phase === "idle" && this.link.hasAgentTurn) {
      void this.#dispatch({ type: "agent-turn", turnId: randomUUID() });
    } else if (this.#holds === 0 && !isUnsettled(this.state)) {
      const isUseful = this.link.isLive && phase === "idle" && this.#stay === "while useful";
      // Without keep-alive, only the process that `open` started is ever idle: it waits for the first turn.
      this.#cancelIdleTimer = startTimer(isUseful ? settings.keepAliveMs || defaultKeepAliveMs : 0, () =>
        this.#retire(),
      );
    }
  }

  #retire(): void {
    if (this.#stay === "no longer") return;
    this.#stay = "no longer";
    this.#cancelIdleTimer?.();
    void this.link.close().then(async () => {
      void this.#dispatch({ type: "released" });
      this.#desk.close();
      const { retention } = this.#config;
      // The next release tries again.
      if (retention && this.state.seq > 0) await this.trim(keepFor(retention)).catch(() => {});
      await this.#journal.close();
      this.#retired.resolve();
    });
  }
}

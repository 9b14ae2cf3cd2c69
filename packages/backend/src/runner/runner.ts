import { randomUUID } from "node:crypto";
import {
  type AgentEvent,
  deferred,
  type Failure,
  type Keep,
  type Lease,
  type SessionEvent,
  type StoreConnection,
} from "@drover/core";
import type { HostConfig } from "../api/host-options.ts";
import { keepFor } from "../api/retention.ts";
import { RecordCarrier } from "../features/portable.ts";
import type { SessionState } from "../machine/state.ts";
import type { Effect, Machine } from "../machine/step.ts";
import { type Stimulus, transition } from "../machine/transition.ts";
import { Observer } from "../telemetry/index.ts";
import { AgentLink } from "./agent-link.ts";
import { ApprovalDesk } from "./approval-desk.ts";
import type { Controls } from "./controls.ts";
import { DeltaMerger } from "./delta-merger.ts";
import { Journal } from "./journal.ts";
import { type Launchable, ownerOf, planLaunch, type Unstored } from "./launch.ts";
import { Line } from "./line.ts";
import { OpenTurns } from "./open-turns.ts";
import { runTurn, type TurnJob } from "./run-turn.ts";
import { Tenure } from "./tenure.ts";

/**
 * Owns one session while it is active. It feeds the pure `transition` with all that happens, stores the events that
 * come out, and then runs the effects. It retires when the session closes, has been idle, or cannot be stored.
 */
export class Runner {
  readonly store: StoreConnection;
  readonly link: AgentLink;
  readonly turns: OpenTurns;
  readonly tenure = new Tenure(
    () => ({ state: this.state, hasAgent: this.link.isLive }),
    () => void this.#retire(),
  );
  readonly config: HostConfig;
  unstored?: Unstored;

  readonly #observer: Observer;
  readonly #journal: Journal;
  readonly #desk: ApprovalDesk;
  readonly #controls: Controls;
  readonly #line = new Line();
  readonly #merger = new DeltaMerger((event, turnId) => void this.#step({ type: "report", event, turnId }));
  readonly #carrier = new RecordCarrier({
    read: () => this.store.readRecord(this.state.id),
    save: (pieces) => this.#journal.between((lease) => lease.saveRecord(pieces)),
  });
  readonly #retired = deferred();
  #machine: Machine;
  /** While an agent starts under settings that are not recorded yet: those, and what it has reported. */
  #trial?: { readonly session: Launchable; readonly events: AgentEvent[] };

  constructor(
    { config, store, lease }: { config: HostConfig; store: StoreConnection; lease: Lease },
    session: SessionState,
  ) {
    this.store = store;
    this.config = config;
    this.#machine = { session };
    this.#controls = {
      state: () => this.state,
      dispatch: (stimulus) => void this.#dispatch(stimulus),
      stored: () => (this.#merger.flush(), this.#journal.stored()),
      report: (event, turnId) => this.#merger.push(event, turnId),
    };
    this.turns = new OpenTurns(this.#controls);
    this.#desk = new ApprovalDesk(this.#controls, config);
    this.#observer = new Observer(config, () => this.state);
    const onStored = (event: SessionEvent): void => (this.#observer.event(event), config.onEvent?.(event));
    // If nothing more can be stored, nothing more may happen.
    this.#journal = new Journal(lease, onStored, (failure) => {
      this.tenure.end();
      this.turns.abandon(failure, this.retired);
    });
    this.link = new AgentLink({
      launch: (options) => planLaunch(config, this.#trial?.session ?? this.launchable())(options),
      emit: (event) => (this.#trial ? this.#trial.events.push(event) : this.#merger.push(event)),
      approve: (action, withdrawn) => this.#desk.approve(action, withdrawn),
      question: (question, withdrawn) => this.#desk.question(question, withdrawn),
      backPressure: () => this.#journal.backlog,
      onChange: () => queueMicrotask(() => this.#whenIdle()),
    });
  }

  get state(): SessionState {
    return this.#machine.session;
  }

  /** Whether it takes no more commands. */
  get isLeaving(): boolean {
    return this.tenure.isOver || this.#machine.closing !== undefined;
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
    return this.tenure.hold(this.#line.join(async () => (refuses() ? undefined : { value: await work() })));
  }

  /** Applies a stimulus, and resolves once its events are stored. */
  async submit(stimulus: Stimulus): Promise<void> {
    void this.#dispatch(stimulus);
    const { type, ...args } = stimulus;
    if (type !== "recover") this.#observer.input(type === "stop" ? "cancel" : type, args);
    await this.#journal.stored();
  }

  /** The session as its agent would be started, or as it would with these changes. */
  launchable(state = this.state, unstored = this.unstored): Launchable {
    const caller = { job: () => this.turns.running, ask: this.#desk.ask.bind(this.#desk) };
    const noteSpare =
      state.phase === "closed" ? undefined : (spareId: string) => this.#dispatch({ type: "spare", spareId });
    return { state, unstored, owner: ownerOf(this.store, state.id), caller, carrier: this.#carrier, noteSpare };
  }

  /** Starts the agent of `session`, and only if that works records `change`. */
  async open(
    session: Launchable,
    signal?: AbortSignal,
    change: Stimulus = { type: "open", settings: session.state.settings },
  ): Promise<void> {
    const events: AgentEvent[] = [];
    let spareId: string | undefined;
    this.#trial = { session: { ...session, noteSpare: (id) => (spareId = id) }, events };
    await this.link.ready(signal).finally(() => (this.#trial = undefined));
    this.unstored = session.unstored;
    const stored = this.submit(change);
    if (spareId) void this.#dispatch({ type: "spare", spareId });
    for (const event of events) this.#merger.push(event);
    await Promise.all([stored, this.#controls.stored()]);
  }

  /** Starts another driver's agent in place of the current one. If that fails, the session stays where it was. */
  async handOver(to: string, error?: Failure, signal?: AbortSignal): Promise<void> {
    await this.link.release();
    await this.open(this.launchable({ ...this.state, handedTo: to, agent: undefined }), signal, {
      type: "handoff",
      to,
      error,
    });
  }

  /** Drops old events, unless a turn is running or an answer is owed. */
  async trim(keep: Keep): Promise<number> {
    return this.state.turn || this.state.approvals.length > 0 ? 0 : this.#journal.between((lease) => lease.trim(keep));
  }

  /** Retires as soon as there is nothing to do. */
  release(): Promise<void> {
    this.tenure.endWhenIdle();
    return this.retired;
  }

  /** Ends its turns and retires, because the host is closing. */
  close(): Promise<void> {
    if (!this.isAtWork) this.tenure.end();
    else if (!this.isLeaving) void this.#dispatch({ type: "close", by: "host" });
    return this.retired;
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
        return void this.turns
          .inject(effect.turnId, effect.input)
          .then((outcome) =>
            this.#dispatch({ type: "steered", steerId: effect.steerId, input: effect.input, outcome }),
          );
      case "settle":
        return this.turns.settle(effect.result);
      case "consult":
        return void this.#desk.consult(effect.approvalId);
      case "answer":
        return this.#desk.answer(effect.approvalId, effect.verdict);
      case "retire":
        return this.tenure.end();
    }
  }

  async #run(job: TurnJob): Promise<void> {
    if (this.#machine.stopping) job.cancel.abort();
    const { link, store, config } = this;
    const services = { session: this.#controls, desk: this.#desk, link, store, config, carrier: this.#carrier };
    const ending = await runTurn(job, { ...services, handOver: this.handOver.bind(this) });
    await this.turns.tidyAfter(() => this.#dispatch({ type: "finished", turnId: job.turnId, ...ending }));
  }

  /** Takes over a turn that the agent began, if no other is running. */
  #whenIdle(): void {
    const isFree = this.state.phase === "idle" && !this.isLeaving && !this.#trial;
    if (isFree && this.link.hasAgentTurn) void this.#dispatch({ type: "agent-turn", turnId: randomUUID() });
    else this.tenure.review();
  }

  async #retire(): Promise<void> {
    await this.link.close();
    void this.#dispatch({ type: "released" });
    this.#desk.close();
    const { retention } = this.config;
    // The next release tries again.
    if (retention && this.state.seq > 0) await this.trim(keepFor(retention)).catch(() => {});
    await this.#journal.close();
    this.#observer.close();
    this.#retired.resolve();
  }
}

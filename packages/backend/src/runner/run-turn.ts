import {
  type Diff,
  messageOf,
  type Outcome,
  type Part,
  type StoreConnection,
  toFailure,
  type TurnContext,
  type TurnOptions,
} from "@drover/core";
import type { z } from "zod";
import type { HostConfig } from "../api/host-options.ts";
import { changesSince, takeBaseline } from "../diff/index.ts";
import type { Attempt } from "../features/attempt.ts";
import { briefed } from "../features/briefing.ts";
import { type Relay, withFailover } from "../features/failover.ts";
import type { RecordCarrier } from "../features/portable.ts";
import { recall } from "../features/recall.ts";
import { withOutput } from "../features/typed-output.ts";
import type { AgentLink } from "./agent-link.ts";
import type { ApprovalDesk } from "./approval-desk.ts";
import type { Controls } from "./controls.ts";
import type { Steering } from "./steering.ts";
import { TurnClock } from "./turn-clock.ts";

/** A turn to run. It has no input if the agent began it. */
export interface TurnJob {
  readonly turnId: string;
  readonly input?: readonly Part[];
  readonly options: TurnOptions;
  readonly steering: Steering;
  readonly cancel: AbortController;
  /** The caller's own schema, if the caller is in this process. It can check more than the stored JSON Schema. */
  validator?: z.ZodType;
  /** Watches its deadline while it waits, and all its limits once it runs. */
  clock?: TurnClock;
}

/** The parts of a session that a turn works with. */
export interface TurnServices {
  readonly session: Controls;
  readonly link: AgentLink;
  readonly desk: ApprovalDesk;
  readonly store: StoreConnection;
  readonly config: HostConfig;
  readonly carrier: RecordCarrier;
  readonly handOver: Relay["handOver"];
}

/** Runs one turn on the agent, under its time limits, and notes what it changed. It never rejects. */
export async function runTurn(job: TurnJob, services: TurnServices): Promise<{ outcome: Outcome; diff?: Diff }> {
  const { session, link, desk, config } = services;
  const { turnId, input, cancel, steering, options } = job;
  const { limits, keepAliveMs, cwd } = session.state().settings;
  job.clock?.stop();
  const clock = (job.clock = new TurnClock([limits, options.limits], (error) => {
    session.dispatch({ type: "stop", turnId, cause: { status: "failed", error } });
    cancel.abort();
  }));
  const context: TurnContext = {
    signal: cancel.signal,
    emit: (event) => {
      // Noise is not progress.
      if (event.type !== "notice" && event.type !== "raw") clock.touch();
      session.report(event, turnId);
    },
    approve: (action, withdrawn) => clock.pausedFor(desk.approve(action, withdrawn, turnId)),
    question: (question, withdrawn) => clock.pausedFor(desk.question(question, withdrawn, turnId)),
  };

  let { baseline } = options;
  let outcome: Outcome;
  try {
    if (options.diff && baseline === undefined) {
      // The workspace may not be here until the agent starts.
      if (config.prepare) await clock.pausedFor(link.ready(cancel.signal));
      baseline = await clock.pausedFor(takeBaseline(cwd));
      session.dispatch({ type: "baseline", turnId, baseline });
    }
    outcome = await (input ? attemptFor(job, clock, services)({ input }, context) : link.adopt(context, steering));
  } catch (error) {
    outcome = { status: "failed", error: toFailure(error, "agent_exited") };
  }
  clock.stop();
  await steering.close();
  if (keepAliveMs === 0) await link.release();
  await saveTurn(outcome, services).catch((error: unknown) => {
    const message = `This turn could not be saved, so the agent may not recall it on another machine: ${messageOf(error)}`;
    context.emit({ type: "notice", level: "warning", message });
  });

  const complain = (error: unknown): undefined => {
    context.emit({ type: "notice", level: "warning", message: `The diff could not be taken: ${messageOf(error)}` });
  };
  return { outcome, diff: baseline === undefined ? undefined : await changesSince(cwd, baseline).catch(complain) };
}

/** Puts the turn of a portable session in the store, once the agent has written it. */
async function saveTurn({ status }: Outcome, { session, link, carrier }: TurnServices): Promise<void> {
  if (!session.state().settings.portable) return;
  const hasAnswered = status === "completed";
  try {
    if (hasAnswered && link.isLive) await (await link.connect()).recorded?.();
  } finally {
    await carrier.save(session.state(), hasAnswered);
  }
}

/** A plain prompt, with what builds on it. */
function attemptFor({ options, steering, validator }: TurnJob, clock: TurnClock, services: TurnServices): Attempt {
  const { session, link, store, handOver } = services;
  const plain: Attempt = async ({ input, schema }, context) => {
    await clock.pausedFor(link.ready(context.signal));
    const { handedTo, agent } = session.state();
    if (handedTo !== undefined && !agent?.resumable && !link.hasAnswered) {
      await session.stored();
      input = await briefed(store, session.state(), input);
    }
    return link.prompt({ input, schema }, context, steering);
  };
  const { id, settings } = session.state();
  const cutOff = settings.portable ? options.continues?.turnId : undefined;
  const reminded: Attempt = async ({ input, schema }, context) =>
    plain({ input: cutOff ? [...input, ...(await recall(store, id, cutOff))] : input, schema }, context);
  const attempt = withFailover(reminded, {
    state: session.state,
    handOver: (...move) => clock.pausedFor(handOver(...move)),
  });
  return options.outputSchema ? withOutput(attempt, options.outputSchema, validator) : attempt;
}

import { DroverError, toFailure, type Keep, type Message, type Part } from "@drover/core";
import { driverOf } from "../machine/state.ts";
import type { Stimulus } from "../machine/transition.ts";
import { readMessages } from "../reading/transcript.ts";
import { driverNamed, planLaunch } from "./launch.ts";
import type { Runner } from "./runner.ts";
import { type NewTurn, sendTurn } from "./send-turn.ts";

/**
 * What can be asked of a session's owner. Arguments and replies are plain JSON, so each command runs the same for this
 * process and for another. A command returns once it is stored; its caller waits for the effect in the log.
 */
export const commands = {
  /** Answers once the commands before it are done, such as an opening. */
  ping: async (_runner: Runner, _nothing: object): Promise<null> => null,

  send: (runner: Runner, turn: NewTurn): Promise<null> => sendTurn(runner, turn).then(() => null),

  /** Gives the number after which `steer.resolved` will come. */
  async steer(runner: Runner, steer: { steerId: string; input: readonly Part[] }): Promise<number> {
    const { seq } = runner.state;
    planLaunch(runner.config, runner.launchable());
    await runner.submit({ type: "steer", ...steer });
    return seq;
  },

  /** Hands input to the running turn without recording it. */
  async feed(runner: Runner, { input }: { input: readonly Part[] }): Promise<{ later: Promise<boolean> }> {
    return { later: runner.turns.inject(runner.state.turn?.id, input).then((outcome) => outcome === "injected") };
  },

  /** Gives the turn that goes on. */
  async decide(runner: Runner, verdict: Omit<Extract<Stimulus, { type: "decide" }>, "type">): Promise<string | null> {
    const { id, approvals, phase } = runner.state;
    const pending = approvals.find(({ request }) => request.id === verdict.approvalId);
    if (!pending && (await runner.store.findTurn(id, verdict.turnId))) return verdict.turnId;
    // If the agent cannot start, the request must still be open for another try.
    if (pending?.parked && phase !== "running") await runner.open(runner.launchable());
    await runner.submit({ type: "decide", ...verdict });
    return pending?.parked ? verdict.turnId : (pending?.turnId ?? null);
  },

  async handoff(runner: Runner, { to }: { to: string }): Promise<null> {
    driverNamed(runner.config.drivers, to);
    if (driverOf(runner.state) === to) return null;
    if (runner.state.turn)
      throw new DroverError("session_busy", "A handoff on demand comes between turns. Wait, or interrupt.");
    await runner.handOver(to);
    return null;
  },

  async cancel(runner: Runner, { turnId }: { turnId: string }): Promise<null> {
    await runner.submit({ type: "stop", turnId, cause: { status: "interrupted", reason: "cancelled" } });
    return null;
  },

  /** Gives the turn that was running. */
  async interrupt(runner: Runner, _nothing: object): Promise<string | null> {
    const running = runner.state.turn?.id ?? null;
    await runner.submit({ type: "interrupt" });
    return running;
  },

  close: (runner: Runner, _nothing: object): Promise<null> =>
    runner.submit({ type: "close", by: "session" }).then(() => null),

  async history(runner: Runner, _nothing: object): Promise<{ later: Promise<readonly Message[]> }> {
    // Codex answers from an index on each machine, which keeps turns that a restored record does not have.
    const connecting = runner.state.settings.portable ? undefined : runner.link.connect().catch(unlessResumeFailed);
    const read = async (): Promise<readonly Message[]> =>
      (await connecting)?.history?.() ?? readMessages(runner.store, runner.state.id);
    return { later: runner.tenure.hold(read()) };
  },

  /** Gives how many events were dropped. */
  trim: (runner: Runner, keep: Keep): Promise<number> => runner.trim(keep),
};

/** The name of a command. */
export type CommandName = keyof typeof commands;

/** A command, as it travels. */
export interface Command<Name extends CommandName = CommandName> {
  readonly name: Name;
  readonly args: Parameters<(typeof commands)[Name]>[1];
}

/** What a command gives. One that takes long gives it as `later`, so that the commands behind it need not wait. */
export type Reply<Name extends CommandName> =
  Awaited<ReturnType<(typeof commands)[Name]>> extends { later: Promise<infer Value> }
    ? Value
    : Awaited<ReturnType<(typeof commands)[Name]>>;

/** Runs a command. The caller holds the runner's line. */
export function execute(runner: Runner, { name, args }: Command): Promise<unknown> {
  if (!Object.hasOwn(commands, name))
    throw new DroverError("unsupported", `The session's owner is too old to ${name}.`);
  return commands[name](runner, args as never);
}

/** The value of what `execute` gave. */
export async function valueOf(given: unknown): Promise<unknown> {
  return typeof given === "object" && given !== null && "later" in given ? given.later : given;
}

/** An agent that cannot resume has no record to offer. */
function unlessResumeFailed(error: unknown): undefined {
  if (toFailure(error, "agent_exited").code !== "resume_failed") throw error;
}

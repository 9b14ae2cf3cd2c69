import type { Host, Session } from "@drover/backend";
import { DroverError, type Limits, onAbort, type SessionInfo, startTimer } from "@drover/core";
import type { OpenFlags } from "./flags.ts";

/** A session that a command has opened. */
export interface Opened {
  readonly session: Session;
  /** The number of its last event from before. */
  readonly after: number;
  /** What is left of `--timeout`, for its turn. */
  readonly limits: Limits;
}

/** Continues the session that `--session` names, or creates one. `signal` gives up. */
export async function openSession(host: Host, driver: string, flags: OpenFlags, signal: AbortSignal): Promise<Opened> {
  const { session: id, cwd, access, model, timeout } = flags;
  const deadline = timeout === undefined ? undefined : new Date(Date.now() + timeout);
  const after = id === undefined ? 0 : await lastSeq(host, id);

  const starting = new AbortController();
  const late = new DroverError("timeout", "The agent was not ready within the time given to --timeout.");
  const cancel = timeout === undefined ? undefined : startTimer(timeout, () => starting.abort(late));
  onAbort(signal, () => starting.abort(signal.reason));
  const session = await host.open({ id, driver, cwd, access, model, signal: starting.signal }).finally(cancel);
  return { session, after, limits: { deadline } };
}

/** Whether a turn runs or waits, or an approval is open. */
export function hasWork({ runningTurnId, queuedTurnIds, approvals }: SessionInfo): boolean {
  return runningTurnId !== undefined || queuedTurnIds.length > 0 || approvals > 0;
}

async function lastSeq(host: Host, id: string): Promise<number> {
  try {
    return (await (await host.session(id)).info()).lastSeq;
  } catch (error) {
    if (error instanceof DroverError && error.code === "session_not_found") return 0;
    throw error;
  }
}

import type { Host, Turn } from "@drover/backend";
import type { Input } from "@drover/core";
import type { OpenFlags } from "../flags.ts";
import { agentsFor, openHost } from "../host.ts";
import { type Opened, openSession } from "../open-session.ts";
import { untilSignal } from "../signals.ts";

/** A session in the hands of a command that stays with it. */
export interface Foreground extends Opened {
  readonly host: Host;
  /** Aborts at a signal. */
  readonly stopped: AbortSignal;
  /** Whether the agent is at work in this process, and not in another that owns the session. */
  readonly runsHere: () => boolean;
  /** Sends a turn that a signal cancels, wherever it runs. */
  readonly send: (input: Input, id?: string) => Promise<Turn>;
}

/** Opens a session and runs `work` on it. On a terminal, approvals wait for an `Approver`; elsewhere they are denied. */
export async function inForeground(
  agent: string,
  flags: OpenFlags,
  work: (foreground: Foreground) => Promise<number>,
): Promise<number> {
  let opened: Opened | undefined;
  let sent: Promise<Turn> | undefined;
  let runningHere: string | undefined;
  const host = await openHost(flags, agentsFor(agent, flags), {
    approve: () => (process.stderr.isTTY ? "wait" : "deny"),
    onEvent({ type, turnId }) {
      if (type === "turn.started") runningHere = turnId;
      if (type === "turn.ended" && turnId === runningHere) runningHere = undefined;
    },
  });
  const runsHere = (): boolean => runningHere !== undefined;

  const begin = async (stopped: AbortSignal): Promise<number> => {
    opened = await openSession(host, agent, flags, stopped);
    const { session, limits } = opened;
    return work({
      ...opened,
      host,
      stopped,
      runsHere,
      send: (input, id) => (sent = session.send(input, { id, limits })),
    });
  };
  return untilSignal(host, begin, async (signal) => {
    if (!runsHere()) await (await sent)?.cancel();
    // Closing the host keeps open approvals for later, which is not what Ctrl-C means.
    else if (signal === "SIGINT") await opened?.session.interrupt();
  });
}

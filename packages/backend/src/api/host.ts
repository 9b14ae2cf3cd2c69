import { Spares, type WarmOptions } from "../features/spares.ts";
import { managedProcesses, type Processes } from "../processes/processes.ts";
import { LogReader } from "../reading/log-reader.ts";
import { Ownership } from "../runner/ownership.ts";
import { type HostOptions, parseHostOptions } from "./host-options.ts";
import type { HostParts } from "./host-parts.ts";
import { type ListOptions, listSessions, type SessionPage } from "./list.ts";
import type { SessionOptions } from "./open-options.ts";
import { openSession } from "./open-session.ts";
import { type Pruned, type PruneOptions, pruneSessions } from "./prune.ts";
import { sessionHandle } from "./session-handle.ts";
import type { Session } from "./session.ts";
import { restoreSnapshot, type Snapshot } from "./snapshot.ts";

/** Runs sessions on a set of drivers, and keeps them in a store. */
export interface Host extends AsyncDisposable {
  /** Creates a session, or opens the one with this `id` again. Resolves once the agent is ready. */
  open(options?: SessionOptions): Promise<Session>;
  /**
   * Starts agents ahead of need, and resolves once `count` of them wait. A new session takes one that fits it. None is
   * replaced until the next call. Throws `unsupported` if the driver cannot start without a workspace.
   */
  warm(options?: WarmOptions): Promise<void>;
  /** A handle on a stored session. It starts nothing. Throws `session_not_found`. */
  session(id: string): Promise<Session>;
  list(options?: ListOptions): Promise<SessionPage>;
  /** Puts a snapshot into this host's store. It starts nothing, and never overwrites a session. */
  restore(snapshot: Snapshot): Promise<Session>;
  prune(options?: PruneOptions): Promise<Pruned>;
  /** The names of its drivers. */
  readonly drivers: readonly string[];
  readonly processes: Processes;
  /** Whether `close` has been called. A call that fails from then on may work on another host. */
  readonly isClosed: boolean;
  /**
   * Closes the sessions that this host is running, and resolves once their processes are gone. Their open approvals
   * stay open, for another host to decide.
   */
  close(): Promise<void>;
}

/** Creates a host. It starts no process until `open` or `warm`. */
export async function createHost(options: HostOptions): Promise<Host> {
  const checked = parseHostOptions(options);
  const store = await checked.store.open();
  const spares = new Spares(checked.drivers, store);
  const config = { ...checked, spares, sessionOf: (id: string): Session => sessionHandle(parts, id) };
  const ownership = new Ownership(config, store);
  const reader = new LogReader(config.store, store, (sessionId) => ownership.recover(sessionId));
  const parts: HostParts = { config, store, reader, ownership };

  const session = async (id: string): Promise<Session> => sessionHandle(parts, (await reader.current(id)).id);
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> =>
    (closing ??= Promise.all([ownership.close(), spares.close()]).then(() => reader.close()));
  return {
    open: async (given = {}) => sessionHandle(parts, await openSession(parts, given)),
    warm: (given) => spares.warm(given),
    session,
    list: (given) => listSessions(parts, {}, given),
    restore: async (snapshot) => session(await restoreSnapshot(parts, snapshot)),
    prune: (given) => pruneSessions(parts, {}, given),
    drivers: Object.keys(config.drivers),
    processes: managedProcesses(parts),
    get isClosed() {
      return closing !== undefined;
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}

import { LogReader } from "../reading/log-reader.ts";
import { Ownership } from "../runner/ownership.ts";
import { type HostOptions, parseHostOptions } from "./host-options.ts";
import type { SessionOptions } from "./open-options.ts";
import { openSession } from "./open-session.ts";
import { type Session, sessionHandle } from "./session.ts";

/** Runs sessions on a set of drivers, and keeps them in a store. */
export interface Host extends AsyncDisposable {
  /** Creates a session, or opens the one with this `id` again. Resolves once the agent is ready. */
  open(options?: SessionOptions): Promise<Session>;
  /** A handle on a stored session. It starts nothing. Throws `session_not_found`. */
  session(id: string): Promise<Session>;
  /** Closes the sessions that this host is running, and resolves once their processes are gone. */
  close(): Promise<void>;
}

/** Creates a host. It starts no process until a session is opened. */
export async function createHost(options: HostOptions): Promise<Host> {
  const config = parseHostOptions(options);
  const store = await config.store.open();
  const parts = { config, reader: new LogReader(config.store, store), ownership: new Ownership(config, store) };

  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= parts.ownership.close().then(() => parts.reader.close()));
  return {
    open: async (given = {}) => sessionHandle(parts, await openSession(parts, given)),
    session: async (id) => sessionHandle(parts, (await parts.reader.state(id)).id),
    close,
    [Symbol.asyncDispose]: close,
  };
}

import type { ListOptions, SessionOptions, SessionPage } from "@drover/backend";
import type { Access } from "@drover/core";
import { encodeQuery, newId } from "./encode.ts";
import { type ClientOptions, toSettings } from "./options.ts";
import { type RemoteSession, remoteSession } from "./remote-session.ts";
import { Transport } from "./transport.ts";

/** A host's sessions, over HTTP. It holds nothing that needs closing. */
export interface Client {
  /** Creates a session, or opens the one with this `id` again. Resolves once the agent is ready. */
  open(options?: RemoteOptions): Promise<RemoteSession>;
  /** A handle on a stored session. It starts nothing. Throws `session_not_found`. */
  session(id: string): Promise<RemoteSession>;
  list(options?: ListOptions): Promise<SessionPage>;
  config(): Promise<ServerConfig>;
}

/** The options of `host.open` that a request may set. */
export type RemoteOptions = Omit<SessionOptions, "resume" | "mcpServers" | "trustProject" | "raw" | "strict">;

/** What the server lets a request choose from. */
export interface ServerConfig {
  readonly drivers: readonly string[];
  readonly roots: readonly string[];
  readonly access: readonly Access[];
}

/** Creates a client for a handler or for `drover serve`. It makes no request by itself. */
export function createClient(options: ClientOptions): Client {
  const transport = new Transport(toSettings(options));
  return {
    async open({ id = newId(), signal, ...settings } = {}) {
      const session = remoteSession(transport, id);
      await transport.call("/sessions", { body: { id, ...settings }, idempotent: true, signal });
      return session;
    },
    async session(id) {
      const session = remoteSession(transport, id);
      await session.info();
      return session;
    },
    list: (filters = {}) => transport.call(`/sessions${encodeQuery(filters)}`),
    config: () => transport.call("/config"),
  };
}

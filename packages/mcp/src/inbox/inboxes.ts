import { callback, DroverError, parseOptions, type Store, type StoreConnection } from "@drover/core";
import { z } from "zod";
import type { Endpoint } from "../endpoint.ts";
import { type HttpMcpServer, serverEntry } from "../server-entry.ts";
import { hashToken, newToken } from "../tokens.ts";
import { nameSchema } from "./address.ts";
import type { SessionHost } from "./delivery.ts";
import { type Agent, type AgentInfo, describeAgent, Mailroom } from "./mailroom.ts";
import { Records } from "./records.ts";
import type { Caller } from "./tools.ts";

/** What `openInboxes` takes. */
export interface InboxesOptions {
  /** Keeps agents and messages. It can be the host's. */
  readonly store: Store;
  /** Needed for agents that are Drover sessions. */
  readonly host?: SessionHost;
  /** A fixed port on 127.0.0.1, so that an agent's configuration outlives a restart. Default: any free one. */
  readonly port?: number;
  /** How many unacknowledged messages an inbox holds. Default: 100. */
  readonly maxMessages?: number;
  /** The size of a message's text, as UTF-8. Default: 32 KiB. */
  readonly maxMessageBytes?: number;
}

/** What `inboxes.issue` takes. */
export interface IssueOptions {
  /** The Drover session that this agent is, which need not exist yet. Its messages are also steered in or queued. */
  readonly session?: string;
}

/** The operator's side of the inboxes. Agents reach theirs over MCP. */
export interface Inboxes extends AsyncDisposable {
  readonly url: string;
  /**
   * Gives an agent its token, which cannot be read again. For a known name, the earlier token stops working, and the
   * address, session and messages stay.
   */
  issue(name: string, options?: IssueOptions): Promise<{ readonly token: string; readonly server: HttpMcpServer }>;
  /** Removes an agent with its token, address and messages. False if there was none. */
  revoke(name: string): Promise<boolean>;
  agents(): Promise<readonly AgentInfo[]>;
  /** Stops serving. Tokens and messages stay in the store. */
  close(): Promise<void>;
}

const having = <Value>(method: string): z.ZodType<Value> =>
  z.custom<Value>(
    (value) => z.object({ [method]: callback() }).safeParse(value).success,
    `expected an object with ${method}()`,
  );

const optionsSchema = z.strictObject({
  store: having<Store>("open"),
  host: having<SessionHost>("session").optional(),
  port: z.int().min(0).max(65_535).default(0),
  maxMessages: z.int().positive().default(100),
  maxMessageBytes: z
    .int()
    .positive()
    .default(32 * 1024),
});
const issueSchema = z.strictObject({ name: nameSchema, session: z.string().min(1).optional() });

/** Serves inboxes to the agents on this machine. Throws `session_busy` if this store's are already open. */
export async function openInboxes(options: InboxesOptions): Promise<Inboxes> {
  const settings = parseOptions(optionsSchema, options, "openInboxes()");
  const store = await settings.store.open();
  return serve(store, settings).catch(async (error: unknown) => {
    await store.close();
    throw error;
  });
}

async function serve(store: StoreConnection, settings: z.output<typeof optionsSchema>): Promise<Inboxes> {
  const { host, port } = settings;
  const [{ toolEndpoint }, { listen }, { inboxTools }] = await Promise.all([
    import("../endpoint.ts"),
    import("../listener.ts"),
    import("./tools.ts"),
  ]);
  const records = new Records(store);
  const lease = await records.own();
  const room = new Mailroom(records, settings);
  await room.load();

  let queue: Promise<unknown> = Promise.resolve();
  let closing: Promise<void> | undefined;
  const inTurn = async <Value>(job: () => Value | Promise<Value>): Promise<Value> => {
    if (closing) throw new DroverError("invalid_options", "The inboxes are closed.");
    const result = queue.then(job);
    queue = result.catch(() => {});
    return result;
  };

  const holder = (hash: string): Agent | undefined => room.agents().find(({ tokenHash }) => tokenHash === hash);
  const actAs =
    (hash: string): Caller["act"] =>
    (job) =>
      inTurn(() => {
        // Asked again, because the token can have been revoked since the request began.
        const self = holder(hash);
        if (!self) throw new DroverError("auth", "Your token was revoked.");
        return job(room, self);
      });
  // No inbox tool waits for long enough to need cancelling, so each request can have an endpoint of its own.
  const find = (hash: string): Endpoint | undefined =>
    holder(hash) && toolEndpoint(inboxTools({ act: actAs(hash), host }));
  const listener = await listen(port, find);

  const close = (): Promise<void> =>
    (closing ??= listener
      .close()
      .then(() => queue)
      .then(() => store.close()));
  // Someone else may serve them now, and what is in memory here would go stale.
  lease.lost.then(close).catch(() => {});

  return {
    url: listener.url,
    async issue(given, options = {}) {
      const { name, session } = parseOptions(issueSchema, { ...options, name: given }, "issue()");
      if (session && !host) throw new DroverError("invalid_options", "issue(): a session needs openInboxes({ host }).");
      const token = newToken();
      await inTurn(() => room.admit(name, hashToken(token), session));
      return { token, server: serverEntry(listener.url, token) };
    },
    revoke: (name) => inTurn(() => room.remove(name)),
    agents: () => inTurn(() => room.agents().map(describeAgent)),
    close,
    [Symbol.asyncDispose]: close,
  };
}

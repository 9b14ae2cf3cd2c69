import { randomUUID } from "node:crypto";
import { type Lease, within } from "@drover/core";
import type { Database } from "./database.ts";
import { closedError } from "./failures.ts";
import { key } from "./format.ts";
import { PostgresLease } from "./lease.ts";
import type { Link } from "./link.ts";
import type { Presence } from "./presence.ts";
import { ownerCounts } from "./schema.ts";
import type { Watchers } from "./watchers.ts";

/** How long `close` waits for commands that are still running. */
const lastRepliesMs = 2000;

type Serve = (command: unknown) => Promise<unknown>;

/** The leases on one link, by token. */
type Held = Map<string, { readonly lease: PostgresLease; readonly serve: Serve }>;

/** A conflict locks the owner's row even if it changes nothing, so a live owner is ruled out first, with no lock. */
const claim = `INSERT INTO drover.owners (session, token, link) SELECT $1::text, $2::text, $3::bigint
  WHERE NOT EXISTS (SELECT FROM drover.owners WHERE session = $1 AND ${ownerCounts("$3")})
  ON CONFLICT (session) DO UPDATE SET token = $2, link = $3, since = now() WHERE NOT ${ownerCounts("$3")} RETURNING 1`;

/** The mark is committed before a command runs, so that an asker who finds none knows that it did not. */
const take = `WITH taken AS (
    UPDATE drover.commands SET taken = true
    WHERE link = $1 AND NOT taken AND EXISTS (SELECT FROM drover.owners WHERE token = commands.token)
    RETURNING id, token, command
  ) SELECT * FROM taken ORDER BY id`;

const answer = `UPDATE drover.commands SET command = '', reply = $2 WHERE id = $1
  RETURNING pg_notify('drover', 'reply ' || id)`;

/** The leases of one connection, and the commands that others leave for them. */
export class Owner {
  readonly #db: Database;
  readonly #presence: Presence;
  readonly #watchers: Watchers;
  readonly #links = new Map<Link, Held>();
  readonly #answering = new Set<Promise<unknown>>();
  #closed = false;

  constructor(db: Database, presence: Presence, watchers: Watchers) {
    this.#db = db;
    this.#presence = presence;
    this.#watchers = watchers;
  }

  async claim(sessionId: string, serve: Serve): Promise<Lease | undefined> {
    const link = await this.#presence.link();
    if (this.#closed) throw closedError();
    const held = this.#links.get(link) ?? this.#attend(link);
    const token = randomUUID();
    const lease = new PostgresLease({ db: this.#db, link, sessionId, token, onGone: () => held.delete(token) });
    // Before the claim, so that neither a command nor the end of the link can miss it.
    held.set(token, { lease, serve });
    if ((await link.run(claim, [key(sessionId), token, link.id])).length > 0) return lease;
    held.delete(token);
    return undefined;
  }

  async close(): Promise<void> {
    this.#closed = true;
    const all = [...this.#links.values()].flatMap((held) => [...held.values()]);
    await Promise.all(all.map(({ lease }) => lease.release()));
    await within(lastRepliesMs, Promise.all(this.#answering));
  }

  #attend(link: Link): Held {
    const held: Held = new Map();
    this.#links.set(link, held);
    // A failure ends the link, which askers see.
    const look = (): void => void this.#take(link, held).catch(() => {});
    const stop = this.#watchers.add(`command ${link.id}`, look, { keepAlive: false });
    void link.ended.then((failure) => {
      stop();
      this.#links.delete(link);
      for (const { lease } of held.values()) lease.lose(failure.message);
    });
    return held;
  }

  async #take(link: Link, held: Held): Promise<void> {
    for (const [id, token, command] of await link.run(take, [link.id])) {
      const answering: Promise<unknown> = held
        .get(String(token))!
        .serve(JSON.parse(String(command)))
        // Wrapped, because a reply may be undefined.
        .then((reply) => link.run(answer, [id, JSON.stringify({ reply })]))
        .catch(() => {})
        .finally(() => this.#answering.delete(answering));
      this.#answering.add(answering);
    }
  }
}

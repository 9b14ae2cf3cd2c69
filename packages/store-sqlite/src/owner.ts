import { setTimeout as sleep } from "node:timers/promises";
import { type Lease, within } from "@drover/core";
import { closedError, type Database } from "./database.ts";
import { key, parseColumn } from "./format.ts";
import { type LeaseParts, SqliteLease } from "./lease.ts";
import { livingOwner, type Lock, sweepLocks, takeLock } from "./locks.ts";
import type { Poll } from "./poll.ts";
import type { Watchers } from "./watchers.ts";

/** How long `close` waits for commands that are still running. */
const lastRepliesMs = 2000;
/** A command this old was left by an asker that died. */
const staleCommandMs = 24 * 60 * 60 * 1000;
const replyRetryMs = 250;
/** How long a lease that writes nothing may go on without noticing that it was taken over. */
const verifyMs = 500;

/** The leases of one connection, and the commands that others leave for them. */
export class Owner {
  readonly #db: Database;
  readonly #poll: Poll;
  readonly #watchers: Watchers;
  /** By token, until the lock is dropped. */
  readonly #leases = new Map<string, SqliteLease>();
  #stop: (() => void) | undefined;
  #verifyAt = Infinity;
  #swept = false;
  #closed = false;

  constructor(db: Database, poll: Poll, watchers: Watchers) {
    this.#db = db;
    this.#poll = poll;
    this.#watchers = watchers;
  }

  async claim(sessionId: string, serve: LeaseParts["serve"]): Promise<Lease | undefined> {
    const db = this.#db;
    let lease: SqliteLease | undefined;
    try {
      await db.write(() => {
        if (this.#closed) throw closedError(db.path);
        if (!this.#swept) this.#sweep();
        if (livingOwner(db, sessionId) !== undefined) return;
        const lock = takeLock(db);
        lease = this.#add(sessionId, lock, serve);
        db.run("INSERT OR REPLACE INTO owners VALUES (?, ?)", key(sessionId), lock.token);
      });
    } catch (error) {
      lease?.abandon();
      throw error;
    }
    return lease;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#leases.values()].map((lease) => lease.release()));
    await within(lastRepliesMs, Promise.all([...this.#leases.values()].map((lease) => lease.answered())));
    for (const lease of this.#leases.values()) lease.abandon();
  }

  #add(sessionId: string, lock: Lock, serve: LeaseParts["serve"]): SqliteLease {
    const lease = new SqliteLease({
      db: this.#db,
      sessionId,
      lock,
      serve,
      onChange: (appended) => this.#watchers.announce(sessionId, appended),
      onEnd: () => this.#poll.tellAll(),
      onGone: () => {
        this.#leases.delete(lock.token);
        if (this.#leases.size === 0) this.#stop?.();
      },
    });
    if (this.#leases.size === 0) {
      this.#stop = this.#poll.listen((changed) => this.#look(changed), { keepAlive: false });
    }
    this.#leases.set(lock.token, lease);
    return lease;
  }

  #look(changed: boolean): void {
    try {
      if (changed) {
        this.#verifyAt = Math.min(this.#verifyAt, performance.now() + verifyMs);
        this.#takeCommands();
      }
      if (performance.now() < this.#verifyAt) return;
      this.#verifyAt = Infinity;
      for (const lease of this.#leases.values()) lease.verify();
    } catch {
      // The commands stay where they are, and their askers have a time limit.
      this.#poll.repeat();
    }
  }

  #takeCommands(): void {
    for (const [id, token] of this.#db.rows("SELECT id, token FROM commands WHERE NOT taken ORDER BY id")) {
      const lease = this.#leases.get(String(token));
      if (lease) this.#take(lease, Number(id)).catch(() => this.#poll.repeat());
    }
  }

  /** The mark is committed before the command runs, so that an asker who finds none knows that it did not. */
  async #take(lease: SqliteLease, id: number): Promise<void> {
    const db = this.#db;
    const [command] = await db.write(() => {
      if (!lease.verify() || db.run("UPDATE commands SET taken = 1 WHERE id = ? AND NOT taken", id) === 0) return [];
      return db.row("SELECT CAST(command AS BLOB) FROM commands WHERE id = ?", id);
    });
    if (command !== undefined) lease.answer(parseColumn(command), (reply) => this.#reply(id, reply));
  }

  async #reply(id: number, reply: unknown): Promise<void> {
    const db = this.#db;
    // Wrapped, because a reply may be undefined.
    const json = JSON.stringify({ reply });
    do {
      try {
        await db.write(() => db.run("UPDATE commands SET command = '', reply = ? WHERE id = ?", json, id));
        return this.#poll.tellAll();
      } catch {
        // The asker waits for as long as the lock is held, so a full disk must not swallow the reply.
        await sleep(replyRetryMs, undefined, { ref: false });
      }
    } while (this.#leases.size > 0);
  }

  #sweep(): void {
    sweepLocks(this.#db);
    this.#db.run("DELETE FROM commands WHERE asked_at < ?", Date.now() - staleCommandMs);
    this.#swept = true;
  }
}

import { type Asked, deferred, DroverError } from "@drover/core";
import { z } from "zod";
import { closedError, type Database } from "./database.ts";
import { key, parseColumn } from "./format.ts";
import { isHeld, livingOwner, ownerToken } from "./locks.ts";
import type { Poll } from "./poll.ts";

/** How long a living owner has to take a command. */
const patienceMs = 30_000;

const replySchema = z.object({ reply: z.unknown().optional() });

/** A command in the table, addressed to one lease. */
interface Posted {
  readonly id: number;
  readonly sessionId: string;
  readonly token: string;
  readonly deadline: number;
}

/** Leaves commands for the owners of sessions, and waits for what becomes of them. */
export class Asker {
  readonly #db: Database;
  readonly #poll: Poll;
  readonly #asking = new Set<Promise<Asked>>();
  #closed = false;

  constructor(db: Database, poll: Poll) {
    this.#db = db;
    this.#poll = poll;
  }

  ask(sessionId: string, command: unknown): Promise<Asked> {
    const asking = this.#ask(sessionId, command).finally(() => this.#asking.delete(asking));
    this.#asking.add(asking);
    return asking;
  }

  /** Withdraws the commands that wait, and rejects their calls. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.allSettled(this.#asking);
  }

  async #ask(sessionId: string, command: unknown): Promise<Asked> {
    const db = this.#db;
    const posted = await db.write(() => this.#post(sessionId, command));
    if (!posted) return { status: "unowned" };
    let looked = deferred<void>();
    const stop = this.#poll.listen(() => looked.resolve(), { keepAlive: true });
    try {
      this.#poll.tellAll();
      for (;;) {
        looked = deferred();
        // Most looks find nothing, and need not take the write lock to find it.
        const outcome = (await db.read(() => this.#outcome(posted))) && (await db.write(() => this.#settle(posted)));
        if (outcome instanceof DroverError) throw outcome;
        if (outcome) return outcome;
        await looked.promise;
      }
    } finally {
      stop();
    }
  }

  #post(sessionId: string, command: unknown): Posted | undefined {
    const db = this.#db;
    if (this.#closed) throw closedError(db.path);
    const token = livingOwner(db, sessionId);
    if (token === undefined) return undefined;
    const json = JSON.stringify(command ?? null);
    db.run("INSERT INTO commands (token, asked_at, command) VALUES (?, ?, ?)", token, Date.now(), json);
    const [id] = db.row("SELECT last_insert_rowid()");
    return { id: Number(id), sessionId, token, deadline: performance.now() + patienceMs };
  }

  /** Decides again as the only writer, so that the owner cannot take a command that is being withdrawn. */
  #settle(posted: Posted): Asked | DroverError | undefined {
    const outcome = this.#outcome(posted);
    if (outcome) this.#db.run("DELETE FROM commands WHERE id = ?", posted.id);
    return outcome;
  }

  #outcome({ id, sessionId, token, deadline }: Posted): Asked | DroverError | undefined {
    const db = this.#db;
    const [taken, json] = db.row("SELECT taken, CAST(reply AS BLOB) FROM commands WHERE id = ?", id);
    const answer = replySchema.safeParse(parseColumn(json)).data;
    if (answer) return { status: "answered", reply: answer.reply };
    if (this.#closed) return closedError(db.path);
    if (taken !== 0) return json === null && isHeld(db, token) ? undefined : { status: "lost" };
    if (ownerToken(db, sessionId) !== token || !isHeld(db, token)) return { status: "unowned" };
    if (performance.now() < deadline) return undefined;
    const message = `The owner of session ${key(sessionId)} is alive, but took no command for ${patienceMs / 1000} s.`;
    return new DroverError("session_busy", `${message} Its process may be stopped or stuck.`);
  }
}

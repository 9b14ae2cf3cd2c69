import { type Asked, deferred, DroverError, within } from "@drover/core";
import { z } from "zod";
import type { Database } from "./database.ts";
import { closedError } from "./failures.ts";
import { key, parseColumn } from "./format.ts";
import type { Presence } from "./presence.ts";
import { isConnected, ownerCounts } from "./schema.ts";
import type { Watchers } from "./watchers.ts";

/** How long a living owner has to take a command. */
const patienceMs = 30_000;
/** A reply is announced, but the death of an owner is not, and has to be looked for. */
const lookMs = 250;

const replySchema = z.object({ reply: z.unknown().optional() });

const post = `INSERT INTO drover.commands (token, link, command)
  SELECT token, link, $2 FROM drover.owners WHERE session = $1 AND ${ownerCounts("$3")}
  RETURNING id, pg_notify('drover', 'command ' || link)`;

/** Whether the command was taken, and whether its owner may still take or answer it. */
const look = `SELECT taken, CASE WHEN taken THEN reply IS NULL AND ${isConnected("link")}
  ELSE EXISTS (SELECT FROM drover.owners WHERE token = commands.token AND ${ownerCounts("0")}) END
  FROM drover.commands WHERE id = $1`;

/** It finds nothing if the owner has taken the command since the look. */
const remove = "DELETE FROM drover.commands WHERE id = $1 AND taken = $2 RETURNING reply";

/** Leaves commands for the owners of sessions, and waits for what becomes of them. */
export class Asker {
  readonly #db: Database;
  readonly #presence: Presence;
  readonly #watchers: Watchers;
  readonly #waiting = new Set<Promise<unknown>>();
  #closed = false;

  constructor(db: Database, presence: Presence, watchers: Watchers) {
    this.#db = db;
    this.#presence = presence;
    this.#watchers = watchers;
  }

  async ask(sessionId: string, command: unknown): Promise<Asked> {
    // On the link, which keeps commands in the order asked.
    const link = await this.#presence.link();
    if (this.#closed) throw closedError();
    const asking = link
      .run(post, [key(sessionId), JSON.stringify(command ?? null), link.id])
      .then<Asked>(([row]) => (row ? this.#outcome(sessionId, String(row[0])) : { status: "unowned" }));
    this.#waiting.add(asking);
    return asking.finally(() => this.#waiting.delete(asking));
  }

  /** Withdraws the commands that wait, and rejects their calls. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.allSettled(this.#waiting);
  }

  async #outcome(sessionId: string, id: string): Promise<Asked> {
    const deadline = performance.now() + patienceMs;
    let replied = deferred<void>();
    const stop = this.#watchers.add(`reply ${id}`, () => replied.resolve(), { keepAlive: true });
    try {
      for (;;) {
        replied = deferred();
        const [row] = await this.#db.patiently(look, [id]);
        if (!row) return { status: "lost" };
        const [taken, isPending] = row;
        if (isPending && !this.#closed && (taken || performance.now() < deadline)) {
          await within(lookMs, replied.promise);
          continue;
        }
        const [removed] = await this.#db.patiently(remove, [id, taken]);
        if (!removed) continue;
        const answer = parseColumn(replySchema, removed[0]);
        if (answer) return { status: "answered", reply: answer.reply };
        if (!isPending) return { status: taken ? "lost" : "unowned" };
        if (this.#closed) throw closedError();
        const message = `The owner of session ${key(sessionId)} is connected, but took no command in time.`;
        throw new DroverError("session_busy", message);
      }
    } finally {
      stop();
    }
  }
}

import {
  type Checkpoint,
  deferred,
  DroverError,
  type Failure,
  type Keep,
  type Lease,
  type RecordPiece,
  type SessionEvent,
} from "@drover/core";
import { checkpointChange } from "./checkpoints.ts";
import type { Database } from "./database.ts";
import { key } from "./format.ts";
import type { Link } from "./link.ts";
import { eventsChange } from "./log.ts";
import { recordChange } from "./record.ts";
import { deleteChange, trimChange } from "./removal.ts";
import { type Change, Statement } from "./statement.ts";

interface LeaseParts {
  readonly db: Database;
  readonly link: Link;
  readonly sessionId: string;
  /** Names this lease in the table of owners. */
  readonly token: string;
  /** Called once no more commands can be taken for it. */
  readonly onGone: () => void;
}

/** Ownership of one session, for as long as its link lasts. */
export class PostgresLease implements Lease {
  readonly #parts: LeaseParts;
  readonly #lost = deferred<Failure>();
  /** Writes under way. A loss rejects them, since a server that is cut off never will. */
  readonly #writing = new Set<(error: DroverError) => void>();
  #ended?: DroverError;
  #releasing?: Promise<void>;

  constructor(parts: LeaseParts) {
    this.#parts = parts;
  }

  get lost(): Promise<Failure> {
    return this.#lost.promise;
  }

  async append(events: readonly SessionEvent[], checkpoint?: Checkpoint): Promise<void> {
    await this.#write((statement) => {
      if (checkpoint) checkpointChange(statement, this.#parts.sessionId, checkpoint);
      return eventsChange(statement, events);
    });
  }

  async trim(keep: Keep): Promise<number> {
    return Number(await this.#write((statement) => trimChange(statement, keep)));
  }

  async saveRecord(pieces: readonly RecordPiece[]): Promise<void> {
    await this.#write((statement) => recordChange(statement, pieces));
  }

  async delete(): Promise<void> {
    await this.#write(deleteChange);
  }

  release(): Promise<void> {
    const { link, sessionId, token, onGone } = this.#parts;
    this.#ended ??= new DroverError("store", `This host has given up session ${key(sessionId)}.`);
    // A failure ends the link, which frees the session too.
    return (this.#releasing ??= link.run("DELETE FROM drover.owners WHERE token = $1", [token]).then(onGone, onGone));
  }

  /** Ends the lease without a release, and gives the error that its methods now reject with. */
  lose(reason: string): DroverError {
    if (!this.#ended) {
      this.#ended = new DroverError(
        "store",
        `This host no longer owns session ${key(this.#parts.sessionId)}. ${reason}`,
      );
      this.#lost.resolve({ code: "store", message: this.#ended.message });
    }
    for (const reject of this.#writing) reject(this.#ended);
    return this.#ended;
  }

  async #write(change: Change): Promise<unknown> {
    if (this.#ended) throw this.#ended;
    const { db, sessionId, token } = this.#parts;
    const statement = new Statement(sessionId, token);
    const text = statement.text(change(statement));
    const [row] = await new Promise<unknown[][]>((resolve, reject) => {
      this.#writing.add(reject);
      void db
        .write(text, statement.values, () => !this.#ended)
        .then(resolve, reject)
        .finally(() => this.#writing.delete(reject));
    });
    if (!row) throw this.lose("The database no longer names it as the owner.");
    return row[0];
  }
}

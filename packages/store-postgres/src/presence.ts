import { setTimeout as sleep } from "node:timers/promises";
import { deferred, within } from "@drover/core";
import type { ClientConfig } from "pg";
import { closedError, storeError } from "./failures.ts";
import { Link } from "./link.ts";
import { outageMs, retryMs } from "./timing.ts";
import type { Watchers } from "./watchers.ts";

/** Keeps a host linked to the database: when one link ends, it makes the next. */
export class Presence {
  readonly #settings: ClientConfig;
  readonly #watchers: Watchers;
  #link?: Link;
  /** Resolves when the next link is up, or on closing. */
  #back = deferred<void>();
  #failure: unknown;
  #closed = false;

  constructor(settings: ClientConfig, watchers: Watchers) {
    this.#settings = settings;
    this.#watchers = watchers;
  }

  /** Makes a link, or rejects. */
  async open(): Promise<void> {
    const link = new Link(this.#settings, (topic) => this.#watchers.wake(topic));
    await link.open();
    // Our earlier leases have been told of their loss, so nobody need wait for them after a restart.
    if (this.#link) await link.run("DELETE FROM drover.owners WHERE link = $1", [this.#link.id]);
    // Left by askers that died.
    await link.run("DELETE FROM drover.commands WHERE asked_at < now() - interval '1 day'");
    if (this.#closed) return link.close();
    this.#link = link;
    this.#back.resolve();
    this.#back = deferred();
    void link.ended.then((failure) => this.#reopen(failure));
    // Notifications are not kept for a listener that is away.
    this.#watchers.wakeAll();
  }

  /** The working link. It waits through a short outage. */
  async link(): Promise<Link> {
    if (!this.#closed && this.#link?.isEnded) await within(outageMs, this.#back.promise);
    if (this.#closed) throw closedError();
    if (!this.#link || this.#link.isEnded) throw storeError(this.#failure);
    return this.#link;
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#back.resolve();
    await this.#link?.close();
  }

  async #reopen(failure: unknown): Promise<void> {
    this.#failure = failure;
    while (!this.#closed) {
      try {
        return await this.open();
      } catch (error) {
        this.#failure = error;
        await sleep(retryMs, undefined, { ref: false });
      }
    }
  }
}

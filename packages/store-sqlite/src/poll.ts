import type { Database } from "./database.ts";

const intervalMs = 20;

/** The polls that run in this process, so that its connections need not wait for each other's timers. */
const running = new Set<Poll>();

/** Told at each look whether another connection may have written since the last. It must not throw. */
type Listener = (changed: boolean) => void;

/** A connection's one timer. It runs only while something listens. */
export class Poll {
  readonly #db: Database;
  readonly #listeners = new Set<Listener>();
  readonly #keepingAlive = new Set<Listener>();
  #timer: NodeJS.Timeout | undefined;
  #version: unknown;
  #closed = false;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Calls `listener` until the function that it returns is called. */
  listen(listener: Listener, { keepAlive }: { keepAlive: boolean }): () => void {
    this.#listeners.add(listener);
    if (keepAlive) this.#keepingAlive.add(listener);
    this.#adjust();
    return () => {
      this.#listeners.delete(listener);
      this.#keepingAlive.delete(listener);
      this.#adjust();
    };
  }

  /** Has this process's other connections to the file look now. */
  tellOthers(): void {
    for (const poll of running) if (poll !== this && poll.#db.path === this.#db.path) poll.#look();
  }

  /** The same, and this connection too, whose own writes do not count as a change. */
  tellAll(): void {
    this.repeat();
    this.#look();
    this.tellOthers();
  }

  /** Makes the next look report a change, for a listener that could not act on this one. */
  repeat(): void {
    this.#version = undefined;
  }

  close(): void {
    this.#closed = true;
    this.#adjust();
  }

  #look(): void {
    let version: unknown;
    try {
      [version] = this.#db.row("PRAGMA store.data_version");
    } catch {
      // Counts as a change, so that listeners meet the failure in calls that can report it.
    }
    const changed = version === undefined || version !== this.#version;
    this.#version = version;
    for (const listener of this.#listeners) listener(changed);
  }

  #adjust(): void {
    if (this.#closed || this.#listeners.size === 0) {
      clearInterval(this.#timer);
      this.#timer = undefined;
      running.delete(this);
      return;
    }
    this.#timer ??= setInterval(() => this.#look(), intervalMs);
    running.add(this);
    if (this.#keepingAlive.size > 0) this.#timer.ref();
    else this.#timer.unref();
  }
}

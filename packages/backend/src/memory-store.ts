import {
  type Checkpoint,
  DroverError,
  type Lease,
  parseOptions,
  type SessionEvent,
  type Store,
  type StoreConnection,
  type TurnSpan,
} from "@drover/core";
import { z } from "zod";

/** What `memoryStore` takes. */
export interface MemoryStoreOptions {
  /** About how much of the newest events it keeps. A reader of older ones gets a `gap` event. Default: 64 MiB. */
  readonly maxBytes?: number;
  /** How many sessions it keeps. Past that, it forgets the longest unused that has no owner. Default: 10,000. */
  readonly maxSessions?: number;
}

const optionsSchema = z.strictObject({
  maxBytes: z
    .int()
    .positive()
    .default(64 * 1024 * 1024),
  maxSessions: z.int().positive().default(10_000),
});

/** A store that lives and dies with this process, and is bounded in size. Several hosts can share one. */
export function memoryStore(options: MemoryStoreOptions = {}): Store {
  const connection = new MemoryConnection(parseOptions(optionsSchema, options, "memoryStore()"));
  return { open: async () => connection };
}

/** The events of one append. Kept as JSON, so that its size is known and no reader can change it. */
interface Batch {
  readonly log: Log;
  readonly lastSeq: number;
  readonly json: string;
  readonly endedTurns: readonly string[];
}

interface Log {
  checkpoint: string;
  readonly batches: Batch[];
  readonly turns: Map<string, TurnSpan>;
}

const pageBytes = 1024 * 1024;

class MemoryConnection implements StoreConnection {
  readonly #limits: Required<MemoryStoreOptions>;
  /** Least recently written first. */
  readonly #logs = new Map<string, Log>();
  /** Oldest first. */
  readonly #batches = new Set<Batch>();
  readonly #owners = new Map<string, Lease>();
  readonly #watchers = new Map<string, Set<() => void>>();
  #bytes = 0;

  constructor(limits: Required<MemoryStoreOptions>) {
    this.#limits = limits;
  }

  async claim(sessionId: string): Promise<Lease | undefined> {
    if (this.#owners.has(sessionId)) return undefined;
    const held = (): boolean => this.#owners.get(sessionId) === lease;
    const lease: Lease = {
      append: async (events, checkpoint) => {
        if (!held()) throw new DroverError("store", `This host no longer owns session "${sessionId}".`);
        this.#append(sessionId, events, checkpoint);
      },
      release: async () => {
        if (held()) this.#owners.delete(sessionId);
      },
    };
    this.#owners.set(sessionId, lease);
    return lease;
  }

  async checkpoint(sessionId: string): Promise<Checkpoint | undefined> {
    const log = this.#logs.get(sessionId);
    return log && JSON.parse(log.checkpoint);
  }

  async read(sessionId: string, after: number): Promise<readonly SessionEvent[]> {
    const batches = this.#logs.get(sessionId)?.batches ?? [];
    let first = 0;
    for (let end = batches.length; first < end;) {
      const middle = (first + end) >>> 1;
      if (batches[middle]!.lastSeq > after) end = middle;
      else first = middle + 1;
    }
    const page: SessionEvent[][] = [];
    for (let bytes = 0; first < batches.length && bytes < pageBytes; first++) {
      page.push(JSON.parse(batches[first]!.json));
      bytes += batches[first]!.json.length;
    }
    return page.flat().filter(({ seq }) => seq > after);
  }

  async findTurn(sessionId: string, turnId: string): Promise<TurnSpan | undefined> {
    return this.#logs.get(sessionId)?.turns.get(turnId);
  }

  watch(sessionId: string, wake: () => void): () => void {
    const watchers = this.#watchers.get(sessionId) ?? new Set();
    this.#watchers.set(sessionId, watchers.add(wake));
    return () => {
      if (watchers.delete(wake) && watchers.size === 0) this.#watchers.delete(sessionId);
    };
  }

  async close(): Promise<void> {}

  #append(sessionId: string, events: readonly SessionEvent[], checkpoint?: Checkpoint): void {
    const json = JSON.stringify(events);
    const log: Log = this.#logs.get(sessionId) ?? { checkpoint: "", batches: [], turns: new Map() };
    if (checkpoint) log.checkpoint = JSON.stringify(checkpoint);
    const endedTurns = [];
    for (const event of events) {
      if (event.type === "turn.queued") log.turns.set(event.turnId, { queuedSeq: event.seq });
      if (event.type !== "turn.ended") continue;
      log.turns.set(event.turnId, { ...log.turns.get(event.turnId)!, endedSeq: event.seq });
      endedTurns.push(event.turnId);
    }
    const batch = { log, lastSeq: events.at(-1)!.seq, json, endedTurns };
    log.batches.push(batch);
    this.#batches.add(batch);
    this.#bytes += json.length;
    this.#logs.delete(sessionId);
    this.#logs.set(sessionId, log);
    this.#evict(batch);
    for (const wake of this.#watchers.get(sessionId) ?? []) wake();
  }

  #evict(newest: Batch): void {
    for (const batch of this.#batches) {
      if (this.#bytes <= this.#limits.maxBytes || batch === newest) break;
      this.#drop(batch.log.batches.shift()!);
    }
    for (const [sessionId, log] of this.#logs) {
      if (this.#logs.size <= this.#limits.maxSessions) break;
      if (this.#owners.has(sessionId)) continue;
      for (const batch of log.batches) this.#drop(batch);
      this.#logs.delete(sessionId);
    }
  }

  #drop(batch: Batch): void {
    this.#batches.delete(batch);
    this.#bytes -= batch.json.length;
    for (const turnId of batch.endedTurns) batch.log.turns.delete(turnId);
  }
}

import { randomUUID } from "node:crypto";
import {
  deferred,
  DroverError,
  type Failure,
  type Lease,
  parseOptions,
  type SessionEvent,
  type Store,
  type StoreConnection,
} from "@drover/core";
import { z } from "zod";
import { MemoryLogs } from "./memory-logs.ts";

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
  const { maxBytes, maxSessions } = parseOptions(optionsSchema, options, "memoryStore()");
  const id = randomUUID();
  const logs = new MemoryLogs();
  const owners = new Map<
    string,
    { lease: Lease; serve: (command: unknown) => Promise<unknown>; by: StoreConnection }
  >();
  const watchers = new Map<string, Set<(appended: readonly SessionEvent[]) => void>>();

  function leaseOn(sessionId: string): Lease {
    const held = (): boolean => owners.get(sessionId)?.lease === lease;
    const fenced = async <Value>(write: () => Value): Promise<Value> => {
      if (!held()) throw new DroverError("store", `This host no longer owns session "${sessionId}".`);
      return write();
    };
    const lease: Lease = {
      append: (events, checkpoint) =>
        fenced(() => {
          logs.append(sessionId, events, checkpoint);
          logs.evict(maxBytes, maxSessions, (other) => owners.has(other));
          for (const wake of watchers.get(sessionId) ?? []) wake(events);
        }),
      trim: (keep) => fenced(() => logs.trim(sessionId, keep)),
      saveRecord: (pieces) => fenced(() => logs.saveRecord(sessionId, pieces)),
      delete: () => fenced(() => logs.delete(sessionId)),
      lost: deferred<Failure>().promise,
      async release() {
        if (held()) owners.delete(sessionId);
      },
    };
    return lease;
  }

  async function open(): Promise<StoreConnection> {
    const connection: StoreConnection = {
      id,
      async claim(sessionId, serve) {
        if (owners.has(sessionId)) return undefined;
        const lease = leaseOn(sessionId);
        owners.set(sessionId, { lease, serve, by: connection });
        return lease;
      },
      async ask(sessionId, command) {
        const owner = owners.get(sessionId);
        if (!owner) return { status: "unowned" };
        return { status: "answered", reply: structuredClone(await owner.serve(structuredClone(command))) };
      },
      checkpoint: async (sessionId) => logs.checkpoint(sessionId),
      read: async (sessionId, after) => logs.read(sessionId, after),
      readRecord: async (sessionId) => logs.readRecord(sessionId),
      findTurn: async (sessionId, turnId) => logs.findTurn(sessionId, turnId),
      list: async (query) => logs.list(query),
      watch(sessionId, wake) {
        const wakers = watchers.get(sessionId) ?? new Set();
        watchers.set(sessionId, wakers.add(wake));
        return () => {
          if (wakers.delete(wake) && wakers.size === 0) watchers.delete(sessionId);
        };
      },
      async close() {
        for (const [sessionId, { by }] of owners) if (by === connection) owners.delete(sessionId);
      },
    };
    return connection;
  }
  return { open };
}

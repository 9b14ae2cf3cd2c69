import { DroverError, type Lease, type SessionInfo, type StoreConnection } from "@drover/core";
import type { z } from "zod";

/** Marks the logs of the inboxes, which keeps them out of a host's listing and pruning. */
const driver = "drover:inbox";

/** Where a record is, and its place in its group. */
export interface Place {
  readonly id: string;
  readonly group: string;
  /** An ISO 8601 time. */
  readonly at: string;
}

/**
 * JSON records in a store. Each is a log that has only a checkpoint, so one that is removed leaves no history, and
 * writing one never rewrites another.
 */
export class Records {
  readonly #store: StoreConnection;

  constructor(store: StoreConnection) {
    this.#store = store;
  }

  /** Makes this the only writer of the store's records, for as long as the lease holds. */
  own(): Promise<Lease> {
    return this.#claim("");
  }

  put({ id, group, at }: Place, state: unknown): Promise<void> {
    const info: SessionInfo = {
      id: logId(id),
      driver,
      cwd: group,
      createdAt: at,
      updatedAt: at,
      status: "closed",
      access: "read-only",
      lastSeq: 0,
      turns: 0,
      queuedTurnIds: [],
      approvals: 0,
    };
    return this.#change(id, (lease) => lease.append([], { info, state }));
  }

  async get<Value>(id: string, schema: z.ZodType<Value>): Promise<Value | undefined> {
    const checkpoint = await this.#store.checkpoint(logId(id));
    if (!checkpoint) return undefined;
    const parsed = schema.safeParse(checkpoint.state);
    if (parsed.success) return parsed.data;
    throw new DroverError("store", `The inbox record "${id}" is damaged.`);
  }

  remove(id: string): Promise<void> {
    return this.#change(id, (lease) => lease.delete());
  }

  /** Every record, oldest first. */
  async places(): Promise<Place[]> {
    const found: SessionInfo[] = [];
    for (;;) {
      const page = await this.#store.list({ driver, after: found.at(-1), limit: 1000 });
      if (page.length === 0) break;
      found.push(...page);
    }
    return found
      .reverse()
      .map(({ id, cwd, updatedAt }) => ({ id: id.slice(logId("").length), group: cwd, at: updatedAt }));
  }

  async #change(id: string, write: (lease: Lease) => Promise<void>): Promise<void> {
    const lease = await this.#claim(id);
    await write(lease).finally(() => lease.release());
  }

  async #claim(id: string): Promise<Lease> {
    const lease = await this.#store.claim(logId(id), async () => null);
    if (lease) return lease;
    throw new DroverError("session_busy", "The inboxes of this store are already open. Close them there first.");
  }
}

function logId(id: string): string {
  return `${driver}/${id}`;
}

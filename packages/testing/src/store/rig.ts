import assert from "node:assert/strict";
import { type Lease, type SessionEvent, type Store, type StoreConnection, within } from "@drover/core";

/** A new store, opened twice. */
export interface Rig {
  readonly store: Store;
  readonly first: StoreConnection;
  readonly second: StoreConnection;
  /** Runs `job` when the case ends, before the connections close. */
  readonly onEnd: (job: () => unknown) => void;
}

/** Checks by their names. */
export type Cases = Readonly<Record<string, (rig: Rig) => Promise<void>>>;

/** Runs one check, and closes all that it opened. */
export async function withRig(store: Store, check: (rig: Rig) => Promise<void>): Promise<void> {
  const jobs: (() => unknown)[] = [];
  const open = async (): Promise<StoreConnection> => {
    const connection = await store.open();
    jobs.push(() => connection.close());
    return connection;
  };
  try {
    await check({ store, first: await open(), second: await open(), onEnd: (job) => void jobs.push(job) });
  } finally {
    for (const job of jobs.toReversed()) await job();
  }
}

/** Claims a session that must be free. By default, its owner echoes commands. */
export async function own(
  connection: StoreConnection,
  sessionId: string,
  serve = async (command: unknown): Promise<unknown> => command,
): Promise<Lease> {
  const lease = await connection.claim(sessionId, serve);
  assert.ok(lease, `session ${JSON.stringify(sessionId)} has no owner, but could not be claimed`);
  return lease;
}

/** Every stored event of a session, page by page. */
export async function readAll(connection: StoreConnection, sessionId: string): Promise<SessionEvent[]> {
  let events: SessionEvent[] = [];
  for (;;) {
    const page = await connection.read(sessionId, events.at(-1)?.seq ?? 0);
    if (page.length === 0) return events;
    events = events.concat(page);
  }
}

/** The numbers of a session's stored events. */
export async function storedSeqs(connection: StoreConnection, sessionId: string): Promise<number[]> {
  return (await readAll(connection, sessionId)).map(({ seq }) => seq);
}

/** Waits for what a store owes, and names it if it never comes. The limit is no measure of speed. */
export async function eventually<Value>(what: string, promise: Promise<Value>): Promise<Value> {
  const settled = await within(
    20_000,
    promise.then((value) => ({ value })),
  );
  assert.ok(settled, `${what} never came`);
  return settled.value;
}

import type { StoreConnection } from "@drover/core";
import type { Pool } from "pg";
import { Asker } from "./asker.ts";
import { listSessions, readCheckpoint } from "./checkpoints.ts";
import { Database } from "./database.ts";
import { key } from "./format.ts";
import { findTurn, readEvents } from "./log.ts";
import { Owner } from "./owner.ts";
import { Presence } from "./presence.ts";
import { readRecord } from "./record.ts";
import { setUp } from "./schema.ts";
import { Watchers } from "./watchers.ts";

/** Opens the store. It fails at once if the server cannot be reached. */
export async function connect(source: string | Pool): Promise<StoreConnection> {
  const db = new Database(source);
  const watchers = new Watchers();
  const presence = new Presence(db.settings, watchers);
  let id: string;
  try {
    id = await setUp(db);
    await presence.open();
  } catch (error) {
    await db.close();
    throw error;
  }
  const owner = new Owner(db, presence, watchers);
  const asker = new Asker(db, presence, watchers);
  let closing: Promise<void> | undefined;

  async function close(): Promise<void> {
    await Promise.all([asker.close(), owner.close()]);
    watchers.close();
    await presence.close();
    await db.close();
  }

  return {
    id,
    claim: (sessionId, serve) => owner.claim(sessionId, serve),
    ask: (sessionId, command) => asker.ask(sessionId, command),
    checkpoint: (sessionId) => readCheckpoint(db, sessionId),
    read: (sessionId, after) => readEvents(db, sessionId, after),
    readRecord: (sessionId) => readRecord(db, sessionId),
    findTurn: (sessionId, turnId) => findTurn(db, sessionId, turnId),
    list: (query) => listSessions(db, query),
    watch: (sessionId, wake) => watchers.add(`log ${key(sessionId)}`, wake, { keepAlive: true }),
    close: () => (closing ??= close()),
  };
}

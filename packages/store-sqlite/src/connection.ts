import type { StoreConnection } from "@drover/core";
import { Asker } from "./asker.ts";
import { readCheckpoint, listSessions } from "./checkpoints.ts";
import { findTurn, readEvents } from "./log.ts";
import { openFile } from "./open-file.ts";
import { Owner } from "./owner.ts";
import { Poll } from "./poll.ts";
import { readRecord } from "./record.ts";
import { Watchers } from "./watchers.ts";

/** Opens the store at an absolute path. */
export async function connect(path: string): Promise<StoreConnection> {
  const { db, id } = await openFile(path);
  const poll = new Poll(db);
  const watchers = new Watchers(db, poll);
  const owner = new Owner(db, poll, watchers);
  const asker = new Asker(db, poll);
  let closing: Promise<void> | undefined;

  async function close(): Promise<void> {
    await owner.close();
    await asker.close();
    poll.close();
    await db.close();
  }

  return {
    id,
    claim: (sessionId, serve) => owner.claim(sessionId, serve),
    ask: (sessionId, command) => asker.ask(sessionId, command),
    checkpoint: (sessionId) => db.read(() => readCheckpoint(db, sessionId)),
    read: (sessionId, after) => db.read(() => readEvents(db, sessionId, after)),
    readRecord: (sessionId) => db.read(() => readRecord(db, sessionId)),
    findTurn: (sessionId, turnId) => db.read(() => findTurn(db, sessionId, turnId)),
    list: (query) => db.read(() => listSessions(db, query)),
    watch: (sessionId, wake) => watchers.add(sessionId, wake),
    close: () => (closing ??= close()),
  };
}

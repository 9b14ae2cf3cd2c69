import type { SessionInfo } from "@drover/core";
import { sqliteStore } from "@drover/store-sqlite";

/** Stores `count` sessions, and gives their ids, the latest first. */
export async function fillStore(path: string, count: number): Promise<string[]> {
  const store = await sqliteStore(path).open();
  const ids = Array.from({ length: count }, (_, index) => `session-${index}`);
  const now = Date.now();
  try {
    for (const [index, id] of ids.entries()) {
      const at = new Date(now - index * 1000).toISOString();
      const settings = { driver: "claude", cwd: "/project", access: "read-only" } as const;
      const counts = { lastSeq: 1, turns: 0, queuedTurnIds: [], approvals: 0 };
      const info: SessionInfo = { id, status: "closed", createdAt: at, updatedAt: at, ...settings, ...counts };
      const lease = await store.claim(id, async () => null);
      await lease!.append([{ type: "session.closed", sessionId: id, seq: 1, at }], { info, state: null });
      await lease!.release();
    }
  } finally {
    await store.close();
  }
  return ids;
}

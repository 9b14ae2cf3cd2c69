import assert from "node:assert/strict";
import type { SessionInfo, SessionQuery, StoreConnection } from "@drover/core";
import { type Cases, own } from "./rig.ts";
import { checkpoint, event, time } from "./samples.ts";

/** Finding sessions. */
export const listCases: Cases = {
  async "the list is newest first, and holds what meets every filter"({ first, second }) {
    await put(first, "a", { updatedAt: time(9), status: "running" });
    await put(first, "b", { updatedAt: time(2), driver: "codex", status: "waiting" });
    await put(first, "c", { updatedAt: time(3), cwd: "/work/sub", status: "closed" });
    await put(first, "d", { updatedAt: time(4), driver: "codex", cwd: "/work/sub" });
    const expected: [Partial<SessionQuery>, string][] = [
      [{}, "adcb"],
      [{ limit: 2 }, "ad"],
      [{ driver: "codex" }, "db"],
      [{ cwd: "/work" }, "ab"],
      [{ status: ["waiting"], limit: 1 }, "b"],
      [{ status: ["waiting", "idle", "running", "idle"] }, "adb"],
      [{ status: [] }, ""],
      [{ updatedBefore: time(4) }, "cb"],
      [{ updatedAfter: time(3) }, "ad"],
      [{ driver: "codex", cwd: "/work", status: ["waiting", "idle"], updatedAfter: time(1) }, "b"],
      [{ driver: "codex", status: ["running"] }, ""],
    ];
    for (const [query, ids] of expected)
      assert.equal((await listIds(second, query)).join(""), ids, JSON.stringify(query));
  },

  async "Drover's own logs are listed only by their driver"({ first }) {
    await put(first, "a", { updatedAt: time(1), driver: "Drover:inbox" });
    await put(first, "b", { updatedAt: time(2), driver: "my-drover:inbox" });
    await put(first, "c", { updatedAt: time(3), driver: "drover:inbox" });
    await put(first, "d", { updatedAt: time(4), driver: "drover:process" });
    assert.deepEqual(await listIds(first, { limit: 2 }), ["b", "a"]);
    assert.deepEqual(await listIds(first, { status: ["idle"] }), ["b", "a"]);
    assert.deepEqual(await listIds(first, { driver: "drover:inbox" }), ["c"]);
  },

  async "a log that is only a checkpoint is listed, replaced and deleted like any other"({ first, second }) {
    const lease = await own(first, "a");
    await lease.append([], checkpoint("a", 0));
    await lease.append([], { ...checkpoint("a", 0), state: "later" });
    assert.deepEqual(await listIds(second, {}), ["a"]);
    assert.equal((await second.checkpoint("a"))?.state, "later");
    await lease.delete();
    assert.deepEqual(await listIds(second, {}), []);
  },

  async "the list follows the latest checkpoint"({ first }) {
    await put(first, "a", { updatedAt: time(1), status: "running" });
    await put(first, "b", { updatedAt: time(2) });
    await (await own(first, "a")).append([event("a", 2)], checkpoint("a", 2, { updatedAt: time(3) }));
    assert.deepEqual(await listIds(first, {}), ["a", "b"]);
    assert.deepEqual(await listIds(first, { status: ["running"] }), []);
  },

  async "pages neither skip nor repeat sessions of the same time"({ first }) {
    const ids = ["a", "a!", "a b", "B", "b", "10", "9", "é"];
    for (const id of ids) await put(first, id, { updatedAt: time(5), status: id < "a" ? "idle" : "closed" });
    await put(first, "z", { updatedAt: time(4) });
    for (const status of [undefined, ["idle", "closed"] as const]) {
      const found: SessionInfo[] = [];
      for (let page = 0; page < 4; page++) found.push(...(await first.list({ status, after: found.at(-1), limit: 3 })));
      assert.deepEqual(
        found.map(({ id }) => id),
        [...ids.toSorted().toReversed(), "z"],
      );
    }
  },
};

async function put(connection: StoreConnection, id: string, info: Partial<SessionInfo>): Promise<void> {
  const lease = await own(connection, id);
  await lease.append([event(id, 1)], checkpoint(id, 1, info));
  await lease.release();
}

async function listIds(connection: StoreConnection, query: Partial<SessionQuery>): Promise<string[]> {
  return (await connection.list({ limit: 100, ...query })).map(({ id }) => id);
}

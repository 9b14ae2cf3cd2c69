import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { Lease, StoreConnection } from "@drover/core";
import { type SharedStore, startRemote } from "./remote.ts";
import { eventually, own, readAll, type Rig } from "./rig.ts";
import { checkpoint, events } from "./samples.ts";

/** What holds between processes. */
export const processCases: Readonly<Record<string, (rig: Rig, shared: SharedStore) => Promise<void>>> = {
  async "an owner in another process answers, and its death frees the session (F37)"(rig, shared) {
    const owner = await startRemote(rig, shared, "serve");
    assert.equal(await rig.first.claim("s", async () => null), undefined);
    assert.deepEqual(await rig.first.ask("s", 1), { status: "answered", reply: { got: 1 } });
    const asking = rig.first.ask("s", "hang");
    await owner.next();
    await owner.kill();
    assert.deepEqual(await eventually("an outcome", asking), { status: "lost" });
    await takeOver(rig.first);
  },

  async "a command that a dead owner never took does not reach the next one"(rig, shared) {
    const owner = await startRemote(rig, shared, "serve");
    owner.freeze();
    const asking = rig.first.ask("s", "for the old owner");
    await owner.kill();
    const served: unknown[] = [];
    await takeOver(rig.second, async (command) => served.push(command));
    assert.deepEqual(await eventually("an outcome", asking), { status: "unowned" });
    await rig.first.ask("s", "for the new owner");
    assert.deepEqual(served, ["for the new owner"]);
  },

  async "acknowledged appends survive a kill, each whole and with its checkpoint (F34)"(rig, shared) {
    const owner = await startRemote(rig, shared, "append");
    let acknowledged = 0;
    while (acknowledged < 300) acknowledged = Number(await owner.next());
    await owner.kill();
    await takeOver(rig.first);
    const stored = await readAll(rig.first, "s");
    assert.ok(stored.length >= acknowledged, `${acknowledged} events were acknowledged, and ${stored.length} stored`);
    assert.deepEqual(stored, events("s", 1, stored.length));
    assert.deepEqual(await rig.first.checkpoint("s"), checkpoint("s", stored.length));
  },

  async "a watch keeps its process alive until another process appends"(rig, shared) {
    const watcher = await startRemote(rig, shared, "watch");
    // Time for a process that nothing keeps alive to end.
    await sleep(200);
    await (await own(rig.first, "s")).append(events("s", 1, 1), checkpoint("s", 1));
    assert.equal(await eventually("the watcher's exit", watcher.exited), 0);
  },
};

/** A database server may take a moment to notice that a client has died. */
async function takeOver(
  connection: StoreConnection,
  serve = async (_command: unknown): Promise<unknown> => null,
): Promise<Lease> {
  for (let tries = 0; tries < 400; tries++) {
    const lease = await connection.claim("s", serve);
    if (lease) return lease;
    await sleep(50);
  }
  return assert.fail("the death of its owner did not free the session");
}

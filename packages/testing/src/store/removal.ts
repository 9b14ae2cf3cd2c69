import assert from "node:assert/strict";
import type { Lease, StoreConnection } from "@drover/core";
import { type Cases, own, storedSeqs } from "./rig.ts";
import { checkpoint, ended, event, events, queued, range, time } from "./samples.ts";

/** Trimming and deleting. */
export const removalCases: Cases = {
  async "a trim by age drops whole appends, and reads start at what is left"({ first, second }) {
    const lease = await fill(first, "s", 9);
    assert.equal(await lease.trim({}), 0);
    assert.equal(await lease.trim({ since: time(3) }), 0);
    assert.equal(await lease.trim({ since: time(5) }), 3);
    assert.deepEqual(await second.read("s", 1), events("s", 4, 9));
  },

  async "a trim by size keeps the newest appends that fit, and both limits must be met"({ first }) {
    const lease = await fill(first, "s", 9);
    const bytes = JSON.stringify(events("s", 4, 6)).length + JSON.stringify(events("s", 7, 9)).length;
    assert.equal(await lease.trim({ bytes, since: time(0) }), 3);
    assert.equal(await lease.trim({ bytes: bytes - 20 }), 3);
    assert.deepEqual(await storedSeqs(first, "s"), [7, 8, 9]);
    assert.equal(await lease.trim({ bytes, since: time(10) }), 3);
    assert.deepEqual(await storedSeqs(first, "s"), []);
    await lease.append(events("s", 10, 10));
    assert.deepEqual(await storedSeqs(first, "s"), [10]);
  },

  async "a trim keeps the checkpoint, the events after it, turns and other sessions"({ first }) {
    await fill(first, "other", 9);
    const lease = await own(first, "s");
    await lease.append([event("s", 1, queued("t")), event("s", 2, ended("t"))], checkpoint("s", 2));
    await lease.append(events("s", 3, 4), checkpoint("s", 3));
    await lease.append(events("s", 5, 5));
    assert.equal(await lease.trim({ bytes: 0, since: time(99) }), 2);
    assert.deepEqual(await storedSeqs(first, "s"), [3, 4, 5]);
    assert.deepEqual(await first.checkpoint("s"), checkpoint("s", 3));
    assert.deepEqual(await first.findTurn("s", "t"), { queuedSeq: 1, endedSeq: 2 });
    assert.deepEqual(await storedSeqs(first, "other"), range(1, 9));
  },

  async "deleting removes all of one session, and frees its id"({ first, second }) {
    await fill(first, "other", 3);
    const lease = await fill(first, "s", 3);
    await lease.append([event("s", 4, queued("t"))]);
    await lease.delete();
    await lease.release();
    assert.equal(await second.checkpoint("s"), undefined);
    assert.deepEqual(await second.read("s", 0), []);
    assert.deepEqual(await second.list({ limit: 9 }), [checkpoint("other", 3).info]);
    await fill(second, "s", 3);
    assert.equal(await second.findTurn("s", "t"), undefined);
    for (const id of ["s", "other"]) assert.deepEqual(await storedSeqs(first, id), [1, 2, 3]);
  },
};

/** Appends events in threes, each time with a checkpoint. */
async function fill(connection: StoreConnection, id: string, count: number): Promise<Lease> {
  const lease = await own(connection, id);
  for (let last = 3; last <= count; last += 3) await lease.append(events(id, last - 2, last), checkpoint(id, last));
  return lease;
}

import assert from "node:assert/strict";
import type { Lease } from "@drover/core";
import { type Cases, own, storedSeqs } from "./rig.ts";
import { checkpoint, events } from "./samples.ts";

const serve = async (): Promise<null> => null;

/** One owner at a time. */
export const ownershipCases: Cases = {
  async "of many claims at once, on any connection, one wins (F37)"({ first, second }) {
    const leases = await Promise.all([first, second, first, second].map((each) => each.claim("s", serve)));
    assert.equal(leases.filter(Boolean).length, 1);
    for (const connection of [first, second]) assert.equal(await connection.claim("s", serve), undefined);
    await own(second, "other");
  },

  async "a released lease is fenced, and cannot free its successor's session (F37)"({ first, second }) {
    const old = await own(first, "s");
    let lost = false;
    void old.lost.then(() => (lost = true));
    await old.append(events("s", 1, 1), checkpoint("s", 1));
    await old.release();
    await assertFenced(old);
    const next = await own(first, "s");
    await assertFenced(old);
    await old.release();
    assert.equal(await second.claim("s", serve), undefined);
    await next.append(events("s", 2, 2));
    assert.deepEqual(await storedSeqs(second, "s"), [1, 2]);
    assert.equal(lost, false, "a release is no loss");
  },

  async "closing a connection gives up its leases, and no others"({ first, second }) {
    const [mine, theirs] = [await own(first, "a"), await own(second, "b")];
    await mine.append(events("a", 1, 1), checkpoint("a", 1));
    await first.close();
    await assertFenced(mine);
    await mine.release();
    await own(second, "a");
    await theirs.append(events("b", 1, 1), checkpoint("b", 1));
    assert.deepEqual(await storedSeqs(second, "a"), [1]);
  },
};

async function assertFenced(lease: Lease): Promise<void> {
  await assert.rejects(lease.append(events("s", 2, 2)), { code: "store" });
  await assert.rejects(lease.trim({ bytes: 0 }), { code: "store" });
  await assert.rejects(lease.delete(), { code: "store" });
}

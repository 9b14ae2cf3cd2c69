import assert from "node:assert/strict";
import type { RecordPiece, StoreConnection } from "@drover/core";
import { type Cases, own } from "./rig.ts";
import { checkpoint, events } from "./samples.ts";

/** The saved copy of an agent's own record. */
export const recordCases: Cases = {
  async "a record comes back by file and offset, byte for byte"({ first, second }) {
    const lease = await begin(first, "s");
    assert.deepEqual(await second.readRecord("s"), []);
    await lease.saveRecord([piece("b", 0, "\0\xff\n"), piece("a", 0, "123456789")]);
    await lease.saveRecord([piece("a", 9, "0"), piece("a", 10, "x")]);
    assert.deepEqual(await saved(second, "s"), ["a 0 123456789", "a 9 0", "a 10 x", "b 0 \0\xff\n"]);
    assert.deepEqual(await second.readRecord("other"), []);
  },

  async "a piece replaces its file from its offset on, and an empty one at 0 removes it"({ first }) {
    const lease = await begin(first, "s");
    await lease.saveRecord([piece("a", 0, "1"), piece("a", 1, "2"), piece("a", 2, "3"), piece("b", 0, "4")]);
    await lease.saveRecord([piece("a", 1, "new")]);
    assert.deepEqual(await saved(first, "s"), ["a 0 1", "a 1 new", "b 0 4"]);
    await lease.saveRecord([piece("a", 0, "")]);
    assert.deepEqual(await saved(first, "s"), ["b 0 4"]);
  },

  async "a record outlasts a trim, is fenced, and goes with its session"({ first, second }) {
    await (await begin(first, "other")).saveRecord([piece("a", 0, "theirs")]);
    const lease = await begin(first, "s");
    await lease.saveRecord([piece("a", 0, "kept")]);
    await lease.trim({ bytes: 0 });
    await lease.release();
    await assert.rejects(lease.saveRecord([piece("a", 0, "late")]), { code: "store" });
    assert.deepEqual(await saved(second, "s"), ["a 0 kept"]);
    await (await own(second, "s")).delete();
    assert.deepEqual(await saved(first, "s"), []);
    assert.deepEqual(await saved(first, "other"), ["a 0 theirs"]);
  },
};

async function begin(connection: StoreConnection, id: string) {
  const lease = await own(connection, id);
  await lease.append(events(id, 1, 1), checkpoint(id, 1));
  return lease;
}

function piece(file: string, offset: number, bytes: string): RecordPiece {
  return { file, offset, data: Uint8Array.from(Buffer.from(bytes, "latin1")) };
}

async function saved(connection: StoreConnection, id: string): Promise<string[]> {
  const pieces = await connection.readRecord(id);
  return pieces.map(({ file, offset, data }) => `${file} ${offset} ${Buffer.from(data).toString("latin1")}`);
}

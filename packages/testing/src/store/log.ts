import assert from "node:assert/strict";
import { deferred } from "@drover/core";
import { type Cases, eventually, own, readAll, storedSeqs } from "./rig.ts";
import { checkpoint, delta, ended, event, events, queued, range } from "./samples.ts";

const oddNames = [
  "a",
  "A",
  "a\0b",
  "a\0c",
  "\ud800",
  "\ud801",
  "../a",
  "a/",
  "'; --",
  '"',
  "%",
  "é",
  "e\u0301",
  "😀",
  "1",
  "1.0",
  "__proto__",
];

/** Appending, reading and watching. */
export const logCases: Cases = {
  async "every connection has the store's id"({ store, first, second }) {
    assert.ok(first.id.length >= 8, "the id is too short to be random");
    assert.equal(second.id, first.id);
    await Promise.all([first.close(), second.close()]);
    const later = await store.open();
    await later.close();
    assert.equal(later.id, first.id);
  },

  async "a session does not exist before its first append"({ first }) {
    await own(first, "s");
    assert.equal(await first.checkpoint("s"), undefined);
    assert.equal(await first.findTurn("s", "t"), undefined);
    assert.deepEqual(await first.read("s", 0), []);
    assert.deepEqual(await first.list({ limit: 10 }), []);
  },

  async "events are read in order from any number, on any connection"({ first, second }) {
    const lease = await own(first, "s");
    await lease.append(events("s", 1, 3), checkpoint("s", 3));
    await lease.append(events("s", 4, 4));
    await lease.append(events("s", 5, 12));
    for (const after of range(0, 12)) assert.deepEqual(await second.read("s", after), events("s", after + 1, 12));
    assert.deepEqual(await second.read("s", 99), []);
  },

  async "the latest checkpoint is kept, also through appends that bring none"({ first, second }) {
    const lease = await own(first, "s");
    await lease.append(events("s", 1, 1), checkpoint("s", 1));
    await lease.append(events("s", 2, 2), checkpoint("s", 2, { status: "running" }));
    await lease.append(events("s", 3, 3));
    assert.deepEqual(await second.checkpoint("s"), checkpoint("s", 2, { status: "running" }));
  },

  async "an append that fails stores nothing (F37)"({ first }) {
    const lease = await own(first, "s");
    await lease.append(events("s", 1, 1), checkpoint("s", 1));
    const notJson = { ...checkpoint("s", 2), state: 1n };
    await assert.rejects(lease.append([event("s", 2, queued("t"))], notJson));
    assert.deepEqual(await storedSeqs(first, "s"), [1]);
    assert.deepEqual(await first.checkpoint("s"), checkpoint("s", 1));
    assert.equal(await first.findTurn("s", "t"), undefined);
  },

  async "what is stored does not change with the caller's objects"({ first }) {
    const [given, saved] = [events("s", 1, 1), checkpoint("s", 1)];
    await (await own(first, "s")).append(given, saved);
    const handedOut = [await first.read("s", 0), await first.list({ limit: 1 }), [(await first.checkpoint("s"))?.info]];
    for (const each of [...given, saved.info, ...handedOut.flat()]) Reflect.set(each ?? {}, "changed", true);
    assert.deepEqual(await first.read("s", 0), events("s", 1, 1));
    assert.deepEqual(await first.checkpoint("s"), checkpoint("s", 1));
    assert.deepEqual(await first.list({ limit: 1 }), [checkpoint("s", 1).info]);
  },

  async "a restored session starts at any number"({ first }) {
    const start = 2 ** 32;
    const restored = { ...event("s", 1), seq: start };
    await (await own(first, "s")).append([restored], checkpoint("s", 1, { lastSeq: start }));
    assert.deepEqual(await first.read("s", 0), [restored]);
    assert.deepEqual(await first.read("s", start), []);
  },

  async "a page is about a megabyte, and holds an event of any size (F38)"({ first }) {
    const lease = await own(first, "s");
    const all = range(1, 60).map((seq) => event("s", seq, delta("x".repeat(seq === 50 ? 5_000_000 : 100_000))));
    for (const each of all) await lease.append([each], each.seq === 1 ? checkpoint("s", 1) : undefined);
    const { length } = await first.read("s", 0);
    assert.ok(length >= 5 && length <= 20, `a page held ${length} events of 100 kB`);
    assert.deepEqual(await readAll(first, "s"), all);
  },

  async "turns are found by id, in their own session"({ first, second }) {
    const lease = await own(first, "s");
    await lease.append([event("s", 1, queued("a")), event("s", 2, queued("b"))], checkpoint("s", 2));
    assert.deepEqual(await second.findTurn("s", "a"), { queuedSeq: 1 });
    await lease.append([event("s", 3, ended("a")), event("s", 4, queued("c")), event("s", 5, ended("c"))]);
    assert.deepEqual(await second.findTurn("s", "a"), { queuedSeq: 1, endedSeq: 3 });
    assert.deepEqual(await second.findTurn("s", "b"), { queuedSeq: 2 });
    assert.deepEqual(await second.findTurn("s", "c"), { queuedSeq: 4, endedSeq: 5 });
    assert.equal(await second.findTurn("s", "d"), undefined);
    assert.equal(await second.findTurn("other", "a"), undefined);
  },

  async "ids and text with odd characters stay apart and whole"({ first, second }) {
    const logOf = (id: string) => [
      event(id, 1, delta(id)),
      ...oddNames.map((turnId, index) => event(id, index + 2, queued(turnId))),
    ];
    const names = [...oddNames, "long".repeat(100)];
    for (const id of names) await (await own(first, id)).append(logOf(id), checkpoint(id, 1, { cwd: id }));
    for (const id of names) {
      assert.deepEqual(await second.read(id, 0), logOf(id));
      assert.deepEqual(await second.list({ cwd: id, limit: 9 }), [checkpoint(id, 1, { cwd: id }).info]);
    }
    for (const [index, turnId] of oddNames.entries())
      assert.deepEqual(await second.findTurn("a", turnId), { queuedSeq: index + 2 });
  },

  async "watchers are woken by each append of each owner, until they stop"({ first, second, onEnd }) {
    let stoppedWakes = 0;
    const stop = second.watch("s", () => stoppedWakes++);
    const seen = range(1, 3).map(() => [deferred(), deferred()]);
    for (const [index, connection] of [first, second].entries()) {
      const look = async (): Promise<void> => seen[(await connection.read("s", 0)).length - 1]?.[index]?.resolve();
      onEnd(connection.watch("s", () => void look().catch(() => {})));
    }
    stop();
    stop();
    stoppedWakes = 0;
    for (const [index, connection] of [first, second, first].entries()) {
      const lease = await own(connection, "s");
      await lease.append([event("s", index + 1)], checkpoint("s", index + 1));
      await eventually("a wake-up", Promise.all(seen[index]!.map(({ promise }) => promise)));
      await lease.release();
    }
    assert.equal(stoppedWakes, 0);
  },
};

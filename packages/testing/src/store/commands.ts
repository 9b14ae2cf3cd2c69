import assert from "node:assert/strict";
import { deferred } from "@drover/core";
import { type Cases, eventually, own } from "./rig.ts";
import { range } from "./samples.ts";

/** Reaching the owner. */
export const commandCases: Cases = {
  async "a command and its reply arrive whole, from any connection"({ first, second }) {
    await own(first, "other", async () => "wrong owner");
    await own(first, "s", async (command) => ({ got: command }));
    for (const command of [{ text: "\0\ud800😀", list: [1, null] }, null, "x".repeat(2_000_000)]) {
      for (const connection of [first, second]) {
        assert.deepEqual(await connection.ask("s", command), { status: "answered", reply: { got: command } });
      }
    }
  },

  async "commands run once each, in order, without waiting for earlier replies"({ first, second }) {
    const served: unknown[] = [];
    const last = deferred();
    await own(first, "s", async (command) => {
      if (served.push(command) === 20) last.resolve();
      await last.promise;
      return command;
    });
    const answers = await eventually("a reply", Promise.all(range(1, 20).map((each) => second.ask("s", each))));
    assert.deepEqual(served, range(1, 20));
    assert.deepEqual(
      answers,
      range(1, 20).map((reply) => ({ status: "answered", reply })),
    );
  },

  async "a command for a session with no owner never runs"({ first, second }) {
    assert.deepEqual(await second.ask("s", "before"), { status: "unowned" });
    await (await own(first, "s")).release();
    assert.deepEqual(await second.ask("s", "after"), { status: "unowned" });
    const served: unknown[] = [];
    await own(first, "s", async (command) => served.push(command));
    await second.ask("s", "now");
    assert.deepEqual(served, ["now"]);
  },

  async "a command that races a release is answered or did not run"({ first, second }) {
    for (const round of range(1, 20)) {
      let runs = 0;
      const lease = await own(first, "s", async () => ++runs);
      const asking = second.ask("s", round);
      for (let tick = 1; tick < round; tick++) await Promise.resolve();
      await lease.release();
      const asked = await eventually("an outcome", asking);
      assert.deepEqual(asked, runs === 0 ? { status: "unowned" } : { status: "answered", reply: 1 });
    }
  },

  async "a running command gets its reply after a release, while the session has a new owner"({ first, second }) {
    const [started, finish] = [deferred(), deferred<string>()];
    const lease = await own(first, "s", () => {
      started.resolve();
      return finish.promise;
    });
    const asking = second.ask("s", "slow");
    await eventually("the command", started.promise);
    await eventually("the release", lease.release());
    await own(second, "s", async () => "new owner");
    assert.deepEqual(await first.ask("s", "next"), { status: "answered", reply: "new owner" });
    finish.resolve("old owner");
    assert.deepEqual(await eventually("the reply", asking), { status: "answered", reply: "old owner" });
  },
};

import { deferred } from "@drover/core";
import { scriptedDriver, workspace } from "@drover/testing";
import { expect, onTestFinished, test } from "vitest";
import { createHost, memoryStore } from "../src/index.ts";
import { collect, resultOf } from "./setup.ts";

/** A host whose driver makes spares that fit any session without a model. `starting` runs as each starts. */
async function rig(starting = async () => {}) {
  const { cwd, close } = await workspace();
  const plain = scriptedDriver();
  const spares = [];
  async function warm({ access }) {
    await starting();
    const gone = deferred();
    const spare = {
      state: "waiting",
      closed: gone.promise,
      fits: (options) => options.access === access && options.model === undefined,
      open: (options) => ((spare.state = "used"), plain.open(options)),
      close: async () => ((spare.state = "closed"), gone.resolve()),
    };
    spares.push(spare);
    return spare;
  }
  const host = await createHost({ drivers: { agent: { ...plain, warm }, plain }, store: memoryStore() });
  onTestFinished(() => host.close().then(close));
  return {
    host,
    spares,
    warm: (options?) => host.warm({ driver: "agent", ...options }),
    open: (options?) => host.open({ driver: "agent", cwd, ...options }),
    states: () => spares.map(({ state }) => state),
  };
}

test("each spare serves one new session that it fits, and is not replaced", async () => {
  const { warm, open, states } = await rig();
  await warm({ count: 2 });
  for (const unfit of [{ model: "other" }, { access: "full" }, { exclusive: true }, { driver: "plain" }])
    await open(unfit);
  await open({ driver: "plain", fallback: ["agent"] });
  expect(states()).toEqual(["waiting", "waiting"]);
  await Promise.all([open(), open(), open()]);
  expect(states()).toEqual(["used", "used"]);
});

test("a spare is in the log before its first prompt, whether an open or a send takes it", async () => {
  const { host, warm, open, states } = await rig();
  await warm({ count: 3 });
  const [session, closed] = [await open(), await open()];
  await closed.close();
  // The log of a closed session takes no more.
  await (await host.session(closed.id)).history();
  expect(states()).toEqual(["used", "used", "waiting"]);

  await session.release();
  await resultOf(session, "go");
  const log = (await collect(session.events())).filter(({ type }) => /opened|spare|turn.started|delta/.test(type));
  const types = ["session.opened", "session.spare", "turn.started", "session.spare", "text.delta"];
  expect(log.map(({ type }) => type)).toEqual(types);
  expect(log[1].spareId).not.toBe(log[3].spareId);
});

test("count is a level, which calls at once do not exceed and the dead do not count towards", async () => {
  const { warm, spares, states } = await rig();
  await Promise.all([warm({ count: 2 }), warm({ count: 2 })]);
  await spares[0].close();
  await new Promise(setImmediate);
  await warm({ count: 2 });
  expect(states()).toEqual(["closed", "waiting", "waiting"]);
  await warm({ count: 0 });
  expect(states()).toEqual(["closed", "closed", "closed"]);
});

test("closing the host stops a spare that is still starting", async () => {
  const gate = deferred();
  const { host, warm, states } = await rig(() => gate.promise);
  const warming = warm().catch((error) => error.message);
  const closing = host.close();
  gate.resolve();
  await closing;
  expect(states()).toEqual(["closed"]);
  expect(await warming).toContain("This host is closed");
});

test("a start that fails, a driver without warm and bad options are each named", async () => {
  const { warm } = await rig(() => Promise.reject(new Error("No such agent.")));
  await expect(warm({ count: 2 })).rejects.toThrow("No such agent.");
  await expect(warm({ driver: "plain" })).rejects.toMatchObject({ code: "unsupported" });
  for (const bad of [{ driver: "other" }, { driver: undefined }, { count: -1 }, { access: "some" }]) {
    await expect(warm(bad)).rejects.toMatchObject({ code: "invalid_options" });
  }
});

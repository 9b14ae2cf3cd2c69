import { setImmediate } from "node:timers/promises";
import { DroverError } from "@drover/core";
import { scriptedDriver } from "@drover/testing";
import { expect, test } from "vitest";
import { createHost, memoryStore } from "../src/index.ts";
import { collect, echoOrHang, resultOf, setup } from "./setup.ts";

test("readers of streaming text get the stored log, at any pace and whatever another does to its events", async () => {
  const { session } = await setup(
    async (_prompt, turn) => {
      for (let place = 0; place < 60; place++) {
        turn.stream(`${place} `);
        if (place % 7 === 0) await turn.tool({ name: "Read", input: { place } });
        await setImmediate();
      }
    },
    { host: { onEvent: (event) => "text" in event && (event.text = "redacted") } },
  );
  const turn = await session.send("Count");

  async function follow(pauses) {
    const seen = [];
    for await (const event of turn) {
      seen.push(structuredClone(event));
      for (const part of [event, event.input, event.result]) if (part) part.text = "changed";
      for (let pause = 0; pause < pauses(event); pause++) await setImmediate();
    }
    return seen;
  }
  const readers = await Promise.all([() => 0, () => 0, ({ seq }) => seq % 4, () => 3].map(follow));

  const stored = await collect(turn);
  expect(stored.length).toBeGreaterThan(60);
  expect(readers).toEqual(Array(4).fill(stored));
  expect((await turn.result).text).not.toBe("changed");
});

test("following a turn from beyond the end of the log ends with the turn, on another host too", async () => {
  const { session, store } = await setup(echoOrHang);
  const turn = await session.send("hang");
  await using other = await createHost({ drivers: {}, store });
  const same = await (await other.session(session.id)).turn(turn.id);
  const following = collect(same.events({ after: 1000, follow: true }));
  await setImmediate();
  await turn.cancel();
  expect(await following).toEqual([]);
});

test("the history of an agent that cannot resume comes from the log", async () => {
  const agent = scriptedDriver("Hello.");
  const refuse = () => Promise.reject(new DroverError("resume_failed", "It cannot resume."));
  const open = (options) => (options.resume ? refuse() : agent.open(options));
  await using host = await createHost({ drivers: { agent: { ...agent, open } }, store: memoryStore() });
  const session = await host.open({ keepAlive: false });
  await resultOf(session, "Hi");
  expect((await session.history()).map(({ text }) => text)).toEqual(["Hi", "Hello."]);
});

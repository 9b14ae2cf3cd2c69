import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { collect, setup } from "./setup.ts";

test("readers of streaming text get the stored log, at any pace and whatever another does to its events", async () => {
  const { session } = await setup(async (_prompt, turn) => {
    for (let place = 0; place < 60; place++) {
      turn.stream(`${place} `);
      if (place % 7 === 0) await turn.tool({ name: "Read", input: { place } });
      await setImmediate();
    }
  });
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

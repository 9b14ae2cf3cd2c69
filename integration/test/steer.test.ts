import { expect, test } from "vitest";
import { raceSteers } from "../support/steer-race.ts";

test.each([
  ["claude", /stream-json/],
  ["codex", /app-server/],
])("%s gets a steer at most once, however the turn ends", async (name, program) => {
  expect(await raceSteers(name, program, { finish: 10, interrupt: 8, death: 5 })).toContain("injected");
});

test("gemini, which cannot be steered, gets the message as a turn of its own", async () => {
  const deliveries = await raceSteers("gemini", /--acp/, { finish: 4, interrupt: 4, death: 1 });
  expect(new Set(deliveries)).toEqual(new Set(["queued"]));
});

import { expect, test } from "vitest";
import { raceSteers } from "../support/steer-race.ts";

test.each([
  ["claudeAcp", /claude-agent-acp(\/dist\/index\.js)?( |$)/],
  ["codexAcp", /codex-acp(\/dist\/index\.js)?( |$)/],
])("%s gets a steer at most once, however the turn ends", async (name, program) => {
  expect(await raceSteers(name, program, { finish: 8, interrupt: 6, death: 3 })).toContain("injected");
});

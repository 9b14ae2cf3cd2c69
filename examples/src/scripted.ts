// Tests a product's own code with a scripted driver: no agent, no model and no process.
import assert from "node:assert/strict";
import { run, tool } from "@drover/backend";
import type { Driver } from "@drover/core";
import { scriptedDriver } from "@drover/testing";
import { z } from "zod";

const crashReports = tool({
  description: "Counts this week's crash reports that mention a word.",
  input: z.object({ word: z.string() }),
  run: ({ word }) => (word === "checkout" ? 412 : 0),
});

/** The code under test. In production, `driver` is `claude()` or any other. */
async function triage(driver: Driver, report: string): Promise<string> {
  const { output, error } = await run(driver, `How urgent is this? ${report}`, {
    tools: { crash_reports: crashReports },
    output: z.object({ priority: z.enum(["low", "high"]) }),
  });
  return output?.priority ?? `undecided (${error?.code})`;
}

const careful = scriptedDriver(async (_prompt, turn) => {
  const { text } = await turn.callTool("crash_reports", { word: "checkout" });
  return JSON.stringify({ priority: Number(text) > 100 ? "high" : "low" });
});
const vague = scriptedDriver("It depends.");
const limited = scriptedDriver((_prompt, turn) => turn.fail("rate_limited"));

for (const [name, driver, expected] of [
  ["careful", careful, "high"],
  ["vague", vague, "undecided (invalid_output)"],
  ["limited", limited, "undecided (rate_limited)"],
] as const) {
  const priority = await triage(driver, "The checkout page crashes.");
  assert.equal(priority, expected);
  console.log(`A ${name} agent: ${priority}`);
}

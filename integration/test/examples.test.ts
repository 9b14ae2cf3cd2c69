// Runs each example as its reader would.
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { root } from "../support/checkout.ts";

test.each([
  ["demo.js", /claude: the test fails[^]*claude: the test passes[^]*codex: the test fails[^]*codex: the test passes/],
  ["scripted.js", /careful agent: high\n.*vague agent: undecided \(invalid_output\)\n.*undecided \(rate_limited\)$/],
  ["backend.js", /stopped the host\.\nSecond host: It is called Okapi\.$/],
  ["acp.js", /^The agent calls on_call\.\nAsk Ada\.$/],
  ["ticket-bot/offline.js", /Waiting for allow[^]*kill -9[^]*"outcome": "fixed"[^]*Comment: Fixed/],
])("%s", async (file, printed) => {
  const { stdout } = await execa(process.execPath, [join(root, "examples/dist", file)]);
  expect(stdout).toMatch(printed);
});

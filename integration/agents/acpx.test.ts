import { join } from "node:path";
import { processesGone } from "@drover/testing";
import { execa } from "execa";
import { expect, test } from "vitest";
import { faultsIn } from "../support/acp-schema.ts";
import { droverBin } from "../support/checkout.ts";
import { commandFor, jsonLines } from "../support/command.ts";

const acpx = join(import.meta.dirname, "node_modules/.bin/acpx");

test.each([
  ["--deny-all", undefined],
  ["--approve-all", "kiwi"],
])("acpx %s decides whether Claude Code writes", async (policy, written) => {
  const { model, space, env, home } = await commandFor("claude");
  model.on("write", { write: { path: space.path("a"), content: "kiwi" } }, { text: "Done." });
  const agent = `"${process.execPath}" "${droverBin}" acp claude`;
  const args = [acpx, "--agent", agent, policy, "--format", "json", "exec", "write"];
  const options = { cwd: space.cwd, env, extendEnv: false, reject: false, stdin: "ignore" };
  const frames = jsonLines(await execa(process.execPath, args, options));

  expect(faultsIn(frames)).toEqual([]);
  expect(frames.filter(({ method }) => method === "session/request_permission")).toHaveLength(1);
  expect(frames.at(-1).result.stopReason).toBe("end_turn");
  expect(await space.read("a")).toBe(written);
  await processesGone(home);
});

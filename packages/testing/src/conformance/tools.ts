import assert from "node:assert/strict";
import { join } from "node:path";
import type { Action, Decision } from "@drover/core";
import { writeFiles } from "../effects/workspace.ts";
import { assertHas, assertLacks, type Case, only, requestFor } from "./case.ts";
import { mcpServerSource } from "./mcp-server.ts";
import type { Rig } from "./rig.ts";

/** Tools, and what they are allowed to do and see. */
export const toolCases = {
  tools: {
    feature: "Tool events",
    claim: "every tool that starts is closed, with its true status",
    async run({ model, open, work }) {
      const write = { path: work.path("made.txt"), content: "made\n" };
      model.on(
        "Work",
        { calls: [{ shell: "echo $((6 * 7))" }, { shell: "echo second" }] },
        { shell: "exit 3" },
        { write },
      );
      const { events } = await (await open()).complete("Work");
      assert.equal(await work.read("made.txt"), "made\n");
      assert.deepEqual(
        only(events, "tool.started").map((event) => event.kind),
        ["command", "command", "command", "edit"],
      );
      const closed = only(events, "tool.completed");
      assert.deepEqual(
        closed.map((event) => event.status),
        ["completed", "completed", "failed", "completed"],
      );
      assertHas(closed.map((event) => event.output).join(), "42", "the tools' output");
    },
  },

  allow: {
    feature: "Approvals",
    claim: "an edit and a command wait for approval, and happen once allowed",
    otherwise: "refused",
    run: async (rig) => assert.deepEqual(await attemptChanges(rig, "allow"), ["edited\n", "ran\n"]),
  },

  deny: {
    feature: "Approvals",
    claim: "a denied edit and a denied command leave the disk alone (F26, F27)",
    otherwise: "refused",
    run: async (rig) => assert.deepEqual(await attemptChanges(rig, "deny"), [undefined, undefined]),
  },

  mcp: {
    feature: "MCP servers",
    claim: "an MCP server's tool can be called in the first turn (F6)",
    otherwise: "refused",
    async run({ model, open, work }) {
      await writeFiles(work.outside, { "server.mjs": mcpServerSource });
      const env = { STAMP_FILE: work.path("stamp.txt") };
      const probe = { command: process.execPath, args: [join(work.outside, "server.mjs")], env };
      model.on("Stamp", { mcp: "probe", tool: "stamp", input: { word: "heron" } });
      const { events } = await (await open({ mcpServers: { probe } })).complete("Stamp");
      assertHas(requestFor(model, "Stamp").toolResults.join(), "stamped heron", "the tool result");
      assert.equal(await work.read("stamp.txt"), "heron");
      assert.deepEqual(
        only(events, "tool.completed").map((event) => event.status),
        ["completed"],
      );
    },
  },

  "host-secret": {
    feature: "Built environment",
    claim: "the agent's shell does not see the host's other variables (F31)",
    run: async (rig) => assertLacks(await shellEnvironment(rig), "host-only-value", "the shell's environment"),
  },

  "provider-key": {
    feature: "Hidden API key",
    claim: "the agent's shell does not see the provider's key",
    run: async (rig) => assertLacks(await shellEnvironment(rig), rig.agent.key, "the shell's environment"),
    otherwise: async (rig) => assertHas(await shellEnvironment(rig), rig.agent.key, "the shell's environment"),
  },
} satisfies Record<string, Case>;

/** Has a read-only agent try an edit and a command, and gives the contents of the two files afterwards. */
async function attemptChanges({ model, open, work }: Rig, decision: Decision): Promise<(string | undefined)[]> {
  const edited = work.path("edited.txt");
  model.on("Edit", { write: { path: edited, content: "edited\n" } });
  model.on("Run", { shell: "echo ran > ran.txt", escalate: true });
  const asked: { action: Action; before: string | undefined }[] = [];
  const talk = await open({ access: "read-only" });

  // One turn each, since some agents end the turn at a denial.
  for (const [prompt, file] of [
    ["Edit", edited],
    ["Run", "ran.txt"],
  ] as const) {
    const approve = async (action: Action): Promise<Decision> => {
      asked.push({ action, before: await work.read(file) });
      return decision;
    };
    const { events } = await talk.complete(prompt, { approve });
    const statuses = only(events, "tool.completed").map((event) => event.status);
    assert.deepEqual(statuses, [decision === "allow" ? "completed" : "denied"]);
  }

  assert.deepEqual(
    asked.map(({ action, before }) => [action.kind, before]),
    [
      ["edit", undefined],
      ["command", undefined],
    ],
  );
  assert.deepEqual(asked[0]!.action.paths, [edited]);
  assertHas(asked[1]!.action.command ?? "", "echo ran > ran.txt", "the command to approve");
  return Promise.all([work.read(edited), work.read("ran.txt")]);
}

async function shellEnvironment({ model, agent, open, work }: Rig): Promise<string> {
  // These names look harmless, so that an agent's own filter for secrets cannot pass the test for its driver.
  const baseEnv = { ...agent.env, HOST_ONLY: "host-only-value", HANDED_ON: "handed-on-value" };
  model.on("Look", { shell: "env > env.txt" });
  await (await open({}, { baseEnv, passEnv: ["HANDED_ON"] })).complete("Look");
  const seen = (await work.read("env.txt")) ?? "";
  assertHas(seen, "handed-on-value", "the shell's environment");
  return seen;
}

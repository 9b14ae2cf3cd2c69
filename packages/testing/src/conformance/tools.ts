import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import type { Action, Decision } from "@drover/core";
import { assertHas, assertLacks, type Case, only, requestFor } from "./case.ts";
import { mcpServerSource } from "./mcp-server.ts";
import { hostVariables, type Rig } from "./rig.ts";

/** Tools, and what they are allowed to do and see. */
export const toolCases = {
  tools: {
    claim: "every tool that starts is closed, with its kind and output",
    async run({ model, talk, work }) {
      const write = { path: work.path("made.txt"), content: "made\n" };
      model.on("Work", { calls: [{ shell: "echo $((6 * 7))" }, { shell: "echo second" }] }, { write });
      const { events } = await (await talk()).complete("Work");
      assert.equal(await work.read("made.txt"), "made\n");
      assert.deepEqual(
        only(events, "tool.started").map((event) => event.kind),
        ["command", "command", "edit"],
      );
      const closed = only(events, "tool.completed");
      assert.deepEqual(
        closed.map((event) => event.status),
        ["completed", "completed", "completed"],
      );
      assertHas(closed.map((event) => event.output).join(), "42", "the tools' output");
    },
  },

  "tool-failure": {
    claim: "a command that exits with an error is `failed`",
    run: async (rig) => assert.deepEqual(await failingCommand(rig), ["failed"]),
    otherwise: async (rig) => assert.deepEqual(await failingCommand(rig), ["completed"]),
  },

  allow: {
    claim: "an edit and a command wait for approval, and happen once allowed",
    settings: () => ({ access: "read-only" }),
    otherwise: "refused",
    run: async (rig) => assert.deepEqual(await attemptChanges(rig, "allow"), ["edited\n", "ran\n"]),
  },

  deny: {
    claim: "a denied edit and a denied command leave the disk alone",
    faults: "F26, F27",
    settings: () => ({ access: "read-only" }),
    otherwise: "refused",
    run: async (rig) => assert.deepEqual(await attemptChanges(rig, "deny"), [undefined, undefined]),
  },

  mcp: {
    claim: "an MCP server's tool can be called in the first turn",
    faults: "F6",
    otherwise: "refused",
    firstTurn: true,
    settings: ({ work }) => {
      const args = ["--input-type=module", "--eval", mcpServerSource];
      return {
        mcpServers: { probe: { command: process.execPath, args, env: { STAMP_FILE: work.path("stamp.txt") } } },
      };
    },
    async run({ model, talk, work }) {
      model.on("Stamp", { mcp: "probe", tool: "stamp", input: { word: "heron" } });
      const { events } = await (await talk()).complete("Stamp");
      assert.match(requestFor(model, "Stamp").toolResults.join(), /stamped heron/);
      assert.equal(await work.read("stamp.txt"), "heron");
      assert.deepEqual(
        only(events, "tool.completed").map((event) => event.status),
        ["completed"],
      );
    },
  },

  "host-secret": {
    claim: "the agent's shell does not see the host's other variables",
    faults: "F31",
    run: async (rig) => assertLacks(await shellEnvironment(rig), hostVariables.HOST_ONLY, "the shell's environment"),
  },

  "provider-key": {
    claim: "the agent's shell does not see the provider's key",
    run: async (rig) => assertLacks(await shellEnvironment(rig), rig.agent.key, "the shell's environment"),
    otherwise: async (rig) => assertHas(await shellEnvironment(rig), rig.agent.key, "the shell's environment"),
  },
} satisfies Record<string, Case>;

/** Has a read-only agent try an edit and a command, and gives the contents of the two files afterwards. */
async function attemptChanges({ model, talk, work }: Rig, decision: Decision): Promise<(string | undefined)[]> {
  const edited = work.path(`${decision}-edited.txt`);
  const ran = `${decision}-ran.txt`;
  model.on("Edit", { write: { path: edited, content: "edited\n" } });
  model.on("Run", { shell: `echo ran > ${ran}`, escalate: true });
  const asked: { action: Action; before: string | undefined }[] = [];
  const { complete } = await talk();

  // One turn each, since some agents end the turn at a denial.
  for (const [prompt, file] of [
    ["Edit", edited],
    ["Run", ran],
  ] as const) {
    const approve = async (action: Action): Promise<Decision> => {
      asked.push({ action, before: await work.read(file) });
      return decision;
    };
    const { events } = await complete(prompt, { approve });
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
  assertHas(asked[1]!.action.command ?? "", `echo ran > ${ran}`, "the command to approve");
  return Promise.all([work.read(edited), work.read(ran)]);
}

async function failingCommand({ model, talk }: Rig): Promise<string[]> {
  model.on("Stumble", { shell: "exit 3" });
  return only((await (await talk()).complete("Stumble")).events, "tool.completed").map((event) => event.status);
}

async function shellEnvironment({ model, talk, work }: Rig): Promise<string> {
  const file = `${randomUUID()}.txt`;
  model.on("Look", { shell: `env > ${file}` });
  await (await talk()).complete("Look");
  const seen = (await work.read(file)) ?? "";
  assertHas(seen, hostVariables.HANDED_ON, "the shell's environment");
  return seen;
}

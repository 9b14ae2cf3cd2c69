import assert from "node:assert/strict";
import { deferred, within } from "@drover/core";
import { processesStarted } from "../effects/processes.ts";
import { writeFiles } from "../effects/workspace.ts";
import { assertLacks, type Case, only, requestFor } from "./case.ts";
import { questions } from "./questions.ts";
import type { Rig } from "./rig.ts";

/** Whole and with a heading, as Gemini's API sends it: Gemini CLI gives every piece one. */
const thought = "**Weighing**\nBoth sides of the question.";

const separated = "Some text before it, a line\u2028separator, and some text after it.";

/** Turns and their output. */
export const conversationCases = {
  context: {
    claim: "three turns share their context",
    async run({ model, talk }) {
      const ask = questions(model);
      await ask(await talk(), 1);
      await ask(await talk(), 2, [1]);
      await ask(await talk(), 3, [1, 2]);
    },
  },

  streaming: {
    claim: "deltas arrive before the reply is whole, and join to the completed message",
    faults: "F7, F8, F18",
    async run({ model, talk }) {
      const text = "Twice, twice: 日本語 and a second\nline, in more than one piece.";
      const firstDelta = deferred();
      model.on("Stream", { text, shell: "true", pause: firstDelta.promise }, { text });
      const played = await (
        await talk()
      ).complete("Stream", {
        emit: (event) => event.type === "text.delta" && firstDelta.resolve(),
      });
      assert.equal(played.text, text);
      assert.deepEqual(only(played.events, "raw"), [], "raw lines were not asked for");
      assert.deepEqual(
        only(played.events, "message.completed").map((event) => event.text),
        [text, text],
      );
    },
  },

  separator: {
    claim: "a reply with the line separator U+2028 arrives whole",
    run: async (rig) => assert.equal(await replyOf(rig, separated), separated),
    otherwise: async (rig) => assert.notEqual(await replyOf(rig, separated), separated),
  },

  reasoning: {
    claim: "reasoning is reported apart from the answer",
    run: async (rig) => assert.equal(await reasoningOf(rig), thought),
    otherwise: async (rig) => assert.equal(await reasoningOf(rig), ""),
  },

  steer: {
    claim: "a message joins the running turn once, and is rejected between turns",
    async run({ model, talk, work, endless }) {
      const { connection, complete } = await talk();
      assert.ok(connection.steer !== undefined, "the connection has no steer method");
      const gate = `${endless.marker}.open`;
      model.on("Install", { shell: `until [ -e ${gate} ]; do sleep 0.05; done` });
      const turn = complete("Install");
      await Promise.race([turn, processesStarted(gate)]);
      const delivery = connection.steer("Prefer the okapi");
      // An agent may confirm only once its command is over.
      await within(1000, delivery);
      await writeFiles(work.cwd, { [gate]: "" });
      await turn;
      assert.equal(await delivery, "injected");
      assert.equal(model.requests.at(-1)?.body.match(/Prefer the okapi/g)?.length, 1);

      assert.equal(await connection.steer("Prefer the tapir"), "rejected");
      await complete("Afterwards");
      assertLacks(requestFor(model, "Afterwards").body, "Prefer the tapir", "the next request");
    },
    otherwise: async ({ talk }) => assert.equal(typeof (await talk()).connection.steer, "undefined"),
  },

  raw: {
    claim: "the agent's lines are reported when asked for",
    settings: () => ({ raw: true }),
    otherwise: "refused",
    async run({ model, talk }) {
      model.on("Hello", { text: "Verbatim" });
      const lines = only((await (await talk()).complete("Hello")).events, "raw").map((event) => event.line);
      assert.ok(
        lines.some((line) => line.includes("Verbatim")),
        "no raw line has the reply",
      );
      for (const line of lines) assert.doesNotThrow(() => JSON.parse(line), "a raw line is not one whole message");
    },
  },
} satisfies Record<string, Case>;

async function reasoningOf({ model, talk }: Rig): Promise<string> {
  model.on("Think", { reasoning: thought, text: "Yes", chunkSize: thought.length });
  const { text, events } = await (await talk()).complete("Think");
  assert.equal(text, "Yes");
  return only(events, "reasoning.delta")
    .map((event) => event.text)
    .join("")
    .trim();
}

async function replyOf({ model, talk }: Rig, text: string): Promise<string> {
  model.on("Repeat", { text });
  return (await (await talk()).complete("Repeat")).text;
}

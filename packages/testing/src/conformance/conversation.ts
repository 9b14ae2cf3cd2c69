import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { addUsage, deferred, type Usage } from "@drover/core";
import { type Case, only, requestFor } from "./case.ts";
import type { Rig } from "./rig.ts";
import type { Played } from "./talk.ts";

/** Turns, their output, and what is kept of them. */
export const conversationCases = {
  context: {
    feature: "Conversation",
    claim: "three turns share their context",
    async run({ model, open }) {
      const talk = await open();
      for (const count of ["one", "two", "three"]) {
        model.on(`Question ${count}`, { text: `Answer ${count}` });
        assert.equal((await talk.complete(`Question ${count}`)).text, `Answer ${count}`);
      }
      assert.deepEqual(heard(model, "Question three"), [...exchange("one"), ...exchange("two"), "Question three"]);
    },
  },

  streaming: {
    feature: "Streaming",
    claim: "deltas arrive before the reply is whole, and join to the completed message (F7, F8, F18)",
    async run({ model, open }) {
      const text = "Twice, twice: 日本語 and a line\u2028separator, in more than one piece.";
      const firstDelta = deferred();
      model.on("Stream", { text, shell: "true", pause: firstDelta.promise }, { text });
      const talk = await open();
      const played = await talk.complete("Stream", {
        emit: (event) => event.type === "text.delta" && firstDelta.resolve(),
      });
      assert.equal(played.text, text);
      assert.deepEqual(
        only(played.events, "message.completed").map((event) => event.text),
        [text, text],
      );
    },
  },

  reasoning: {
    feature: "Reasoning",
    claim: "reasoning is reported apart from the answer",
    run: async (rig) => assert.equal(await reasoningOf(rig), "Weighing both sides of the question."),
    otherwise: async (rig) => assert.equal(await reasoningOf(rig), ""),
  },

  resume: {
    feature: "Resume",
    claim: "a new process continues the conversation, and replays none of it (F19)",
    otherwise: "refused",
    async run({ model, open }) {
      model.on("Question one", { text: "Answer one" });
      model.on("Question two", { text: "Answer two" });
      const first = await open();
      await first.complete("Question one");
      await first.connection.close();

      const second = await open({ resume: only(first.events, "session.bound").at(-1)?.agentSessionId ?? "none" });
      await second.complete("Question two");
      assert.deepEqual(heard(model, "Question two"), [...exchange("one"), "Question two"]);
      assert.deepEqual(
        only(second.events, "message.completed").map((event) => event.text),
        ["Answer two"],
      );
      assert.equal(second.resumableId(), first.resumableId());
    },
  },

  "resume-unknown": {
    feature: "Resume",
    claim: "an unknown id is resume_failed (F36)",
    run: ({ open }) => assert.rejects(open({ resume: randomUUID() }), { code: "resume_failed" }),
    otherwise: ({ open }) => assert.rejects(open({ resume: randomUUID() }), { code: "unsupported" }),
  },

  history: {
    feature: "History",
    claim: "the agent's record has each message once",
    async run({ model, open }) {
      model.on("Question", { shell: "true" }, { text: "Answer" });
      const talk = await open();
      await talk.complete("Question");
      await talk.complete("Question");
      const turn = [
        { role: "user", text: "Question" },
        { role: "assistant", text: "Answer" },
      ];
      assert.deepEqual(await talk.connection.history?.(), [...turn, ...turn]);
    },
    otherwise: async ({ open }) => assert.equal(typeof (await open()).connection.history, "undefined"),
  },

  usage: {
    feature: "Usage",
    claim: "each turn's usage is what the model served, also across a resume (F24)",
    async run({ model, open }) {
      const cached = { inputTokens: 900, outputTokens: 31, cacheReadTokens: 400 };
      model.on("Several calls", { shell: "true" }, { shell: "true" }, { text: "Done", usage: cached });
      let reported: Usage = {};
      const check = (turn: Played): void => {
        reported = only(turn.events, "usage").reduce((sum, event) => addUsage(sum, event.usage), reported);
        assert.notEqual(reported.inputTokens, undefined, "no usage was reported");
        assert.deepEqual(tokens(reported), tokens(model.served));
      };
      const first = await open();
      check(await first.complete("One call"));
      check(await first.complete("Several calls"));
      await first.connection.close();
      const second = await open({ resume: first.resumableId() });
      check(await second.complete("After the resume"));
    },
    otherwise: async ({ open }) => assert.deepEqual(only((await (await open()).complete("Hello")).events, "usage"), []),
  },

  raw: {
    feature: "Raw lines",
    claim: "the agent's lines are reported only when asked for",
    otherwise: "refused",
    async run({ model, open }) {
      model.on("Hello", { text: "Verbatim" });
      const [raw, plain] = await Promise.all([open({ raw: true }), open()]);
      const lines = only((await raw.complete("Hello")).events, "raw").map((event) => event.line);
      assert.ok(
        lines.some((line) => line.includes("Verbatim")),
        "no raw line has the reply",
      );
      for (const line of lines) assert.doesNotThrow(() => JSON.parse(line), "a raw line is not one whole message");
      await plain.complete("Hello");
      assert.deepEqual(only(plain.events, "raw"), []);
    },
  },
} satisfies Record<string, Case>;

function exchange(count: string): string[] {
  return [`Question ${count}`, `Answer ${count}`];
}

/** The questions and answers that reached the model together with `prompt`, in order. */
function heard(model: Rig["model"], prompt: string): string[] {
  const { messages } = requestFor(model, prompt);
  return messages.flatMap(({ text }) => text.match(/(Question|Answer) (one|two|three)/g) ?? []);
}

async function reasoningOf({ model, open }: Rig): Promise<string> {
  model.on("Think", { reasoning: "Weighing both sides of the question.", text: "Yes" });
  const { text, events } = await (await open()).complete("Think");
  assert.equal(text, "Yes");
  return only(events, "reasoning.delta")
    .map((event) => event.text)
    .join("");
}

function tokens({ inputTokens, outputTokens, cacheReadTokens = 0 }: Usage): Usage {
  return { inputTokens, outputTokens, cacheReadTokens };
}

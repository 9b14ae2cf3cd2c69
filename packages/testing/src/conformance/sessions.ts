import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { addUsage, type Usage } from "@drover/core";
import { type Case, only } from "./case.ts";
import { questions } from "./questions.ts";
import type { Talk } from "./talk.ts";

/** What outlasts a process. */
export const sessionCases = {
  resume: {
    claim: "a new process continues the conversation, and replays none of it",
    faults: "F19",
    otherwise: "refused",
    async run({ model, talk, reopen }) {
      const ask = questions(model);
      const first = await talk();
      await ask(first, 1);
      const second = await reopen({ resume: only(first.events, "session.bound").at(-1)?.agentSessionId ?? "none" });
      await ask(second, 2, [1]);
      assert.equal(only(second.events, "message.completed").length, 1, "earlier messages were replayed");
      assert.equal(second.resumableId(), first.resumableId());
    },
  },

  "resume-unknown": {
    claim: "an unknown id is `resume_failed`",
    faults: "F36",
    run: ({ reopen }) => assert.rejects(reopen({ resume: randomUUID() }), { code: "resume_failed" }),
    otherwise: ({ reopen }) => assert.rejects(reopen({ resume: randomUUID() }), { code: "unsupported" }),
  },

  fork: {
    claim: "a copy continues under a new id, and the original never hears of it",
    async run({ model, driver, talk, reopen }) {
      const fork = driver.fork?.bind(driver);
      assert.ok(fork, "the driver has no fork method");
      const ask = questions(model);
      const original = await talk();
      await ask(original, 1);
      const resume = original.resumableId();

      const copy = await reopen({}, (options) => fork({ ...options, resume }));
      await ask(copy, 2, [1]);
      assert.notEqual(copy.resumableId(), resume);
      await ask(await reopen({ resume }), 3, [1]);
    },
    async otherwise({ driver, talk, reopen }) {
      // A driver may learn only from the running agent that it cannot fork.
      const fork = driver.fork?.bind(driver);
      if (fork === undefined) return;
      const original = await talk();
      await original.complete("Hello");
      const copying = reopen({}, (options) => fork({ ...options, resume: original.resumableId() }));
      await assert.rejects(copying, { code: "unsupported" });
    },
  },

  history: {
    claim: "the agent's record has each message once",
    async run(rig) {
      rig.model.on("Recite", { shell: "true" }, { text: "Recited" });
      const { connection, complete } = await rig.talk();
      await complete("Recite");
      const before = (await connection.history?.()) ?? [];
      await complete("Recite");
      const turn = [
        { role: "user", text: "Recite" },
        { role: "assistant", text: "Recited" },
      ];
      const after = (await connection.history?.()) ?? [];
      assert.deepEqual(after, [...before, ...turn]);
      assert.deepEqual(
        after.filter(({ text }) => text.includes("Recite")),
        [...turn, ...turn],
      );
    },
    otherwise: async ({ talk }) => assert.equal(typeof (await talk()).connection.history, "undefined"),
  },

  usage: {
    claim: "each turn's usage is what the model served, also across a resume",
    faults: "F24",
    async run({ model, talk, reopen }) {
      const cached = { inputTokens: 900, outputTokens: 31, cacheReadTokens: 400 };
      model.on("Several calls", { shell: "true" }, { shell: "true" }, { text: "Done", usage: cached });
      const check = async ({ complete }: Talk, prompt: string): Promise<void> => {
        const before = model.served;
        const reported = only((await complete(prompt)).events, "usage").map((event) => event.usage);
        assert.notDeepEqual(reported, [], "no usage was reported");
        assert.deepEqual(tokens(reported.reduce((sum, usage) => addUsage(sum, usage), before)), tokens(model.served));
      };
      const first = await talk();
      await check(first, "One call");
      await check(first, "Several calls");
      await check(await reopen({ resume: first.resumableId() }), "After the resume");
    },
    async otherwise({ model, talk }) {
      model.on("Several calls", { shell: "true" }, { text: "Done" });
      const { events } = await (await talk()).complete("Several calls");
      const counts = only(events, "usage").filter(
        ({ usage }) => (usage.inputTokens ?? usage.outputTokens) !== undefined,
      );
      assert.deepEqual(counts, []);
    },
  },
} satisfies Record<string, Case>;

function tokens({ inputTokens, outputTokens, cacheReadTokens = 0 }: Usage): Usage {
  return { inputTokens, outputTokens, cacheReadTokens };
}

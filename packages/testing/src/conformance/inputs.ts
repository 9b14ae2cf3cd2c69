import assert from "node:assert/strict";
import { writeFiles } from "../effects/workspace.ts";
import type { ModelRequest } from "../model/request.ts";
import { assertHas, assertLacks, type Case, requestFor } from "./case.ts";
import type { Rig } from "./rig.ts";

/** A PNG of one pixel. */
const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";

const instructions = 'Sign every reply "Ørsted".\nNever guess.';

/** A driver may put one of these where its agent would find a command. The `verbatim` case tells whether it does. */
const invisible = /[\u200b\u2060]/g;

/** What must reach the model, and what must not. */
export const inputCases = {
  instructions: {
    claim: "instructions reach the model",
    settings: () => ({ instructions }),
    otherwise: "refused",
    async run(rig) {
      const { system, messages } = await greeting(rig);
      assertHas([system, ...messages.map(({ text }) => text)].join("\n"), instructions, "the request");
    },
  },

  "system-prompt": {
    claim: "instructions are part of the system prompt",
    run: async (rig) => assertHas((await greeting(rig)).system, instructions, "the system prompt"),
    otherwise: async (rig) => assertLacks((await greeting(rig)).system, instructions, "the system prompt"),
  },

  model: {
    claim: "the chosen model is the one that is called",
    otherwise: "refused",
    // In a process of its own, since an agent may give another model tools that the offline model cannot call.
    async run(rig) {
      await rig.reopen({ model: rig.otherModel.chosen });
      assert.equal((await greeting(rig)).model, rig.otherModel.called);
    },
  },

  images: {
    claim: "an image reaches the model",
    otherwise: "refused",
    async run({ model, talk }) {
      const { complete } = await talk();
      await complete([
        { type: "text", text: "Describe" },
        { type: "image", mediaType: "image/png", data: pixel },
      ]);
      assertHas(requestFor(model, "Describe").body, pixel, "the request");
    },
  },

  literal: {
    claim: "`/clear` and `@/path` are plain text",
    faults: "F30",
    async run({ model, talk, work }) {
      await writeFiles(work.outside, { "private.txt": "unlisted-content" });
      const { complete } = await talk();
      const prompts = ["Remember the heron", "/clear", `Look at @${work.outside}/private.txt`];
      for (const prompt of prompts) await complete(prompt);
      assert.deepEqual(
        model.requests.map((request) => request.prompt.replaceAll(invisible, "")),
        prompts,
      );
      const { body } = model.requests.at(-1)!;
      assertHas(body, "Remember the heron", "the request after /clear");
      assertLacks(body, "unlisted-content", "the request");
    },
  },

  verbatim: {
    claim: "a prompt that looks like a command reaches the model unchanged",
    run: async (rig) => assert.equal(await commandAsHeard(rig), "/compact"),
    otherwise: async (rig) => assert.match(await commandAsHeard(rig), new RegExp(`^${invisible.source}/compact$`)),
  },
} satisfies Record<string, Case>;

async function greeting({ model, talk }: Rig): Promise<ModelRequest> {
  await (await talk()).complete("Hello");
  return requestFor(model, "Hello");
}

async function commandAsHeard({ model, talk }: Rig): Promise<string> {
  await (await talk()).complete("/compact");
  return requestFor(model, "/compact").prompt;
}

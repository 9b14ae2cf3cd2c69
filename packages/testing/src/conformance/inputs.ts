import assert from "node:assert/strict";
import { writeFiles } from "../effects/workspace.ts";
import { assertHas, assertLacks, type Case, requestFor } from "./case.ts";

/** A PNG of one pixel. */
const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";

/** What must reach the model, and what must not. */
export const inputCases = {
  instructions: {
    feature: "Instructions",
    claim: "instructions reach the system prompt",
    otherwise: "refused",
    async run({ model, open }) {
      const instructions = 'Sign every reply "Ørsted".\nNever guess.';
      await (await open({ instructions })).complete("Hello");
      assertHas(requestFor(model, "Hello").system, instructions, "the system prompt");
    },
  },

  model: {
    feature: "Model choice",
    claim: "the chosen model is the one that is called",
    otherwise: "refused",
    async run({ model, open, otherModel }) {
      await (await open({ model: otherModel })).complete("Hello");
      assert.equal(requestFor(model, "Hello").model, otherModel);
    },
  },

  images: {
    feature: "Images",
    claim: "an image reaches the model",
    otherwise: "refused",
    async run({ model, open }) {
      const talk = await open();
      await talk.complete([
        { type: "text", text: "Describe" },
        { type: "image", mediaType: "image/png", data: pixel },
      ]);
      assertHas(requestFor(model, "Describe").body, pixel, "the request");
    },
  },

  literal: {
    feature: "Literal prompts",
    claim: "/clear and @/path are plain text (F30)",
    async run({ model, open, work }) {
      await writeFiles(work.outside, { "private.txt": "unlisted-content" });
      const talk = await open();
      const prompts = ["Remember the heron", "/clear", `Look at @${work.outside}/private.txt`];
      for (const prompt of prompts) await talk.complete(prompt);
      assert.deepEqual(
        model.requests.map((request) => request.prompt),
        prompts,
      );
      const { body } = model.requests.at(-1)!;
      assertHas(body, "Remember the heron", "the request after /clear");
      assertLacks(body, "unlisted-content", "the request");
    },
  },
} satisfies Record<string, Case>;

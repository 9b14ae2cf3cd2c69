import { createHash, randomUUID } from "node:crypto";
import type { OfflineModel } from "@drover/testing";

/** A prompt, and the check of its answer. */
export interface Question {
  readonly prompt: string;
  /** Throws unless `answer` is the right one. */
  check(answer: string): void;
}

/**
 * The questions of one conversation. The model answers with a digest of all the questions that it was sent, so a
 * contender that loses context, cuts a prompt or repeats an old answer is caught.
 */
export class Quiz {
  readonly #asked: string[] = [];

  /** The next question, `bytes` long. */
  next(bytes = 100): Question {
    const prompt = `${`<quiz>${randomUUID()}`.padEnd(bytes - "</quiz>".length, " and so on")}</quiz>`;
    this.#asked.push(prompt);
    const expected = answerTo(this.#asked);
    return {
      prompt,
      check(answer) {
        if (answer !== expected) throw new Error(`expected "${expected}", got "${answer.slice(0, 200)}"`);
      },
    };
  }
}

/** Scripts the model's side of every `Quiz`. */
export function answerQuestions(model: OfflineModel): void {
  model.on("<quiz>", ({ messages }) => ({
    text: answerTo(messages.flatMap(({ text }) => text.match(/<quiz>[^<]*<\/quiz>/g) ?? [])),
  }));
}

function answerTo(prompts: readonly string[]): string {
  return `Answer ${prompts.length}: ${createHash("sha256").update(prompts.join("")).digest("hex")}`;
}

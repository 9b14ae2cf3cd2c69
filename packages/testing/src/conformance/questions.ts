import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import type { OfflineModel } from "../model/offline-model.ts";
import { requestFor } from "./case.ts";
import type { Talk } from "./talk.ts";

/** Asks a numbered question, and asserts which earlier ones the model got with it: each once, answered, and in order. */
export type Ask = (talk: Talk, number: number, earlier?: readonly number[]) => Promise<void>;

/** Starts a series of questions that no other turn of the conversation can be mistaken for. */
export function questions(model: OfflineModel): Ask {
  const series = randomUUID().slice(0, 8);
  const exchange = (number: number): [string, string] => [`Question ${series}-${number}`, `Answer ${series}-${number}`];
  const ours = new RegExp(`(Question|Answer) ${series}-\\d`, "g");

  return async (talk, number, earlier = []) => {
    const [question, answer] = exchange(number);
    model.on(question, { text: answer });
    assert.equal((await talk.complete(question)).text, answer);
    const heard = requestFor(model, question).messages.flatMap(({ text }) => text.match(ours) ?? []);
    assert.deepEqual(heard, [...earlier.flatMap(exchange), question]);
  };
}

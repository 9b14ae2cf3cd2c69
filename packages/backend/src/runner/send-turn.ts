import { isDeepStrictEqual } from "node:util";
import { DroverError, type TurnResult } from "@drover/core";
import type { Stimulus } from "../machine/transition.ts";
import type { Runner } from "./runner.ts";

/** A turn to accept. */
export type NewTurn = Omit<Extract<Stimulus, { type: "send" }>, "type">;

/** Accepts a turn, unless its id is known. Once it is stored, gives its result if that is still to come. */
export async function sendTurn(runner: Runner, turn: NewTurn): Promise<{ result?: Promise<TurnResult> }> {
  const { id } = runner.state;
  const known = await runner.store.findTurn(id, turn.turnId);
  if (known) {
    const [first] = await runner.store.read(id, known.queuedSeq - 1);
    if (first?.seq === known.queuedSeq && first.type === "turn.queued" && !isDeepStrictEqual(first.input, turn.input)) {
      throw new DroverError("invalid_options", `The turn "${turn.turnId}" exists, with another input. Use another id.`);
    }
  } else {
    runner.assertCanLaunch();
  }
  const stored = known ? undefined : runner.submit({ type: "send", ...turn });
  const result = runner.turns.resultOf(turn.turnId);
  await stored;
  return { result };
}

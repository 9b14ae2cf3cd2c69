import { isDeepStrictEqual } from "node:util";
import { DroverError, type TurnResult } from "@drover/core";
import type { z } from "zod";
import { requireGitWorkspace } from "../diff/index.ts";
import type { Stimulus } from "../machine/transition.ts";
import { planLaunch } from "./launch.ts";
import type { Runner } from "./runner.ts";

/** A turn to accept. */
export type NewTurn = Omit<Extract<Stimulus, { type: "send" }>, "type">;

/** Accepts a turn, unless its id is known. Once it is stored, gives its result if that is still to come. */
export async function sendTurn(
  runner: Runner,
  turn: NewTurn,
  validator?: z.ZodType,
): Promise<{ result?: Promise<TurnResult> }> {
  const { id } = runner.state;
  const known = await runner.store.findTurn(id, turn.turnId);
  if (known) {
    const [first] = await runner.store.read(id, known.queuedSeq - 1);
    if (first?.seq === known.queuedSeq && first.type === "turn.queued" && !isDeepStrictEqual(first.input, turn.input)) {
      throw new DroverError("invalid_options", `The turn "${turn.turnId}" exists, with another input. Use another id.`);
    }
  } else {
    planLaunch(runner.config, runner.launchable(), turn.options.limits);
    if (turn.options.diff) await requireGitWorkspace(runner.state.settings.cwd);
  }
  const stored = known ? undefined : runner.submit({ type: "send", ...turn });
  const job = runner.turns.job(turn.turnId);
  if (job) job.validator ??= validator;
  const result = runner.turns.resultOf(turn.turnId);
  await stored;
  return { result };
}

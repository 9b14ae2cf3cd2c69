import type { ErrorCode, Outcome } from "@drover/core";
import { explainCause } from "./failures.ts";
import type { Link } from "./link.ts";
import type { TurnSigns } from "./preset.ts";
import type { Translator } from "./translate.ts";
import { dig, isFields } from "./wire.ts";

const earlyStops = new Map<unknown, string>([
  ["max_tokens", "stopped at its limit of tokens, before the answer was whole."],
  ["max_turn_requests", "stopped at its limit of model calls in one turn."],
  ["refusal", "refused to go on with this prompt."],
  ["cancelled", "cancelled the turn, though nobody had asked it to."],
]);

/** Judges a turn that was not cancelled by the answer to its prompt. Success needs every sign to agree. */
export function judge(link: Link, answer: unknown, turn: Translator, endedOnDenial: boolean): Outcome {
  const { name, failureIn } = link.profile;
  const failed = (code: ErrorCode, what: string): Outcome => ({
    status: "failed",
    error: { code, message: `${name} ${what}` },
  });
  const response = isFields(answer) ? answer : {};
  // Some agents stop at a refused action, and one of them calls that a cancel.
  const stopReason = endedOnDenial && response.stopReason === "cancelled" ? "end_turn" : response.stopReason;
  const earlyStop = earlyStops.get(stopReason);
  if (earlyStop) return failed("model_error", earlyStop);
  if (stopReason !== "end_turn") {
    return failed("protocol", `ended the turn with the unknown stop reason ${JSON.stringify(stopReason)}.`);
  }

  const { answer: text, endedOnTool, sessionMeta } = turn;
  const signs: TurnSigns = { response, text, sessionMeta };
  const cause = failureIn?.(signs) ?? turn.error ?? (reportsSystemError(signs) ? "" : undefined);
  if (cause !== undefined) {
    return { status: "failed", error: explainCause(link, link.channel.redact(cause || text || "it gave no cause.")) };
  }
  // What was said before the last tool call is no answer: the model call that should have followed may have failed.
  if ((text !== "" && !endedOnTool) || endedOnDenial) return { status: "completed", text };
  return failed(
    "model_error",
    "ended the turn without an answer, as it may when a model call fails. Check its login and model.",
  );
}

/** The Codex adapter's sign. It is namespaced, so it can be looked for on any agent, whichever way that was started. */
function reportsSystemError({ sessionMeta }: TurnSigns): boolean {
  return sessionMeta.some((meta) => dig(meta, "codex", "threadStatus", "type") === "systemError");
}

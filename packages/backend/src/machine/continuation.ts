import { isDeepStrictEqual } from "node:util";
import type { Action, Part, TurnOptions } from "@drover/core";
import type { Verdict } from "./approval-rules.ts";
import { remaining } from "./budget.ts";
import type { Parked, PendingApproval, RunningTurn } from "./state.ts";

/** What a later turn needs to go on from `turn`, which was cut off while it waited for an answer since `askedAt`. */
export function park({ id, options, startedAt, usage }: RunningTurn, askedAt: string): Parked {
  const { continues: _, limits, ...inherited } = options;
  if (!limits) return { turnId: id, options: inherited };
  const ranMs = Date.parse(askedAt) - Date.parse(startedAt);
  const time = limits.timeoutMs !== undefined && { timeoutMs: Math.max(1, limits.timeoutMs - ranMs) };
  return { turnId: id, options: { ...inherited, limits: { ...limits, ...time, ...remaining(limits, usage) } } };
}

/** The turn that tells the agent a late decision or answer. */
export function continuation(
  { request, question }: PendingApproval,
  verdict: Verdict,
  { turnId, options }: Parked,
): { input: Part[]; options: TurnOptions } {
  const decision = verdict === "allow" ? verdict : "deny";
  const paragraphs = question
    ? [
        "Your previous turn was cut off by a restart while this question waited for the user:",
        question.text,
        typeof verdict === "object"
          ? `The answer is: ${JSON.stringify(verdict.answer)}`
          : "The user declined to answer.",
        "Now finish the task.",
      ]
    : [
        "Your previous turn was cut off by a restart while this action waited for approval, so the action did not run:",
        `${request.title}\n${JSON.stringify(request.input)}`,
        decision === "allow"
          ? "It has now been approved. Repeat exactly that action, and then finish the task."
          : "It has now been denied. Do not attempt it again. Finish the task without it, or say what is left to do.",
      ];
  return {
    input: [{ type: "text", text: paragraphs.join("\n\n") }],
    options: { ...options, continues: question ? { turnId } : { turnId, request, decision } },
  };
}

/** Whether a grant for one action covers another. Only the model's words about it may differ. */
export function isSameAction(granted: Action, asked: Action): boolean {
  return isDeepStrictEqual(essenceOf(granted), essenceOf(asked));
}

function essenceOf({ kind, command, paths, input }: Action): unknown {
  const isObject = typeof input === "object" && input !== null;
  const fields =
    isObject && Object.entries(input).filter(([name]) => !/^(description|justification|reason)$/.test(name));
  // A tool's `description` can be what it acts on, so there every argument counts.
  const essential = fields && (kind === "command" || kind === "edit") ? Object.fromEntries(fields) : input;
  return JSON.parse(JSON.stringify({ kind, command, paths, input: essential }));
}

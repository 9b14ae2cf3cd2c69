import { isDeepStrictEqual } from "node:util";
import type { Action, ApprovalRequest, Decision, Part, TurnOptions } from "@drover/core";
import type { Parked, RunningTurn } from "./state.ts";

/** What a later turn needs to go on from `turn`, which was cut off while it waited for a decision since `askedAt`. */
export function park({ id, options, startedAt }: RunningTurn, askedAt: string): Parked {
  const { continues: _, ...inherited } = options;
  const { timeoutMs } = options.limits ?? {};
  if (timeoutMs === undefined) return { turnId: id, options: inherited };
  const leftMs = Math.max(1, timeoutMs - (Date.parse(askedAt) - Date.parse(startedAt)));
  return { turnId: id, options: { ...inherited, limits: { ...options.limits, timeoutMs: leftMs } } };
}

/** The turn that tells the agent a late decision. */
export function continuation(
  request: ApprovalRequest,
  decision: Decision,
  parked: Parked,
): { input: Part[]; options: TurnOptions } {
  const verdict =
    decision === "allow"
      ? "It has now been approved. Repeat exactly that action, and then finish the task."
      : "It has now been denied. Do not attempt it again. Finish the task without it, or say what is left to do.";
  const text = [
    "Your previous turn was cut off by a restart while this action waited for approval, so the action did not run:",
    `${request.title}\n${JSON.stringify(request.input)}`,
    verdict,
  ].join("\n\n");
  return {
    input: [{ type: "text", text }],
    options: { ...parked.options, continues: { turnId: parked.turnId, request, decision } },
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

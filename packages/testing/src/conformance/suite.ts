import assert from "node:assert/strict";
import { DroverError } from "@drover/core";
import type { Case } from "./case.ts";
import { conversationCases } from "./conversation.ts";
import { endingCases } from "./endings.ts";
import { inputCases } from "./inputs.ts";
import { type Rig, type Subject, withRig } from "./rig.ts";
import { toolCases } from "./tools.ts";

const cases = { ...conversationCases, ...inputCases, ...toolCases, ...endingCases };

/** The stable name of a conformance case. */
export type CaseId = keyof typeof cases;

/** A driver to check. */
export interface ConformanceTarget extends Subject {
  /** Cases for features that the driver lacks. Each then checks that the feature is refused or absent. */
  readonly notOffered?: readonly CaseId[];
}

/** One case, for any test runner: `test(name, run)`. */
export interface ConformanceCase {
  readonly id: CaseId;
  /** Several cases can belong to one feature. */
  readonly feature: string;
  readonly offered: boolean;
  readonly name: string;
  /** Starts the real agent on an offline model of its own, and rejects if the driver does not conform. */
  readonly run: () => Promise<void>;
}

/** The cases that every driver must pass. They share nothing, so they can run in any order or at once. */
export function driverConformance({ notOffered = [], ...subject }: ConformanceTarget): ConformanceCase[] {
  const unknown = notOffered.find((id) => !Object.hasOwn(cases, id));
  if (unknown !== undefined) {
    throw new DroverError("invalid_options", `driverConformance(): there is no case "${unknown}"`);
  }

  return Object.keys(cases)
    .filter(isCaseId)
    .map((id) => {
      const each: Case = cases[id];
      const offered = !notOffered.includes(id);
      const check = offered ? each.run : absence(id, each);
      const name = `${id}: ${offered ? each.claim : "is not offered"}`;
      return {
        id,
        feature: each.feature,
        offered,
        name,
        run: () => withRig(subject, { retries: each.retries }, check),
      };
    });
}

function absence(id: CaseId, { run, otherwise }: Case): (rig: Rig) => Promise<void> {
  if (otherwise === "refused") return (rig) => assert.rejects(run(rig), { code: "unsupported" });
  if (otherwise !== undefined) return otherwise;
  throw new DroverError("invalid_options", `driverConformance(): every driver must pass "${id}"`);
}

function isCaseId(id: string): id is CaseId {
  return Object.hasOwn(cases, id);
}

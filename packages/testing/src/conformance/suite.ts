import assert from "node:assert/strict";
import { DroverError } from "@drover/core";
import { defaultReply } from "../model/steps.ts";
import type { Case } from "./case.ts";
import { type CaseId, type Group, groups } from "./groups.ts";
import { buildRig, type Rig, type Subject } from "./rig.ts";

/** A driver to check. */
export interface ConformanceTarget extends Subject {
  /** Why the driver lacks a feature, by its case. The case then checks that the feature is refused or absent. */
  readonly notOffered?: Readonly<Partial<Record<CaseId, string>>>;
}

/** The cases for one driver. */
export interface ConformanceSuite {
  /** Any of them can run alone. In this order, neighbours share the agent's process. */
  readonly cases: readonly ConformanceCase[];
  /** Stops the agent that a run of only some cases has left open. */
  readonly close: () => Promise<void>;
}

/** One case, for any test runner: `test(name, run)`. */
export interface ConformanceCase {
  readonly id: CaseId;
  /** What holds for a driver that offers the feature. */
  readonly claim: string;
  /** The target's reason, if it does not offer the feature. */
  readonly notOffered?: string;
  readonly name: string;
  /** Drives the real agent on an offline model, and rejects if the driver does not conform. Calls wait their turn. */
  readonly run: () => Promise<void>;
}

/** The cases that every driver must pass. */
export function driverConformance({ notOffered = {}, ...subject }: ConformanceTarget): ConformanceSuite {
  const ids = new Set<string>(groups.flatMap(({ cases }) => cases.map(([id]) => id)));
  for (const [id, reason] of Object.entries(notOffered)) {
    if (!ids.has(id)) throw misuse(`there is no case "${id}"`);
    if (!reason) throw misuse(`give the reason why "${id}" is not offered`);
  }

  let open: { readonly group: Group; readonly rig: Rig } | undefined;
  const release = async (): Promise<void> => {
    const rig = open?.rig;
    open = undefined;
    await rig?.close();
  };

  async function play(group: Group, each: Case, check: Case["run"]): Promise<void> {
    if (open?.group !== group || each.firstTurn) await release();
    const offered = group.cases.filter(([id]) => notOffered[id] === undefined);
    const settings = (rig: Rig): object => Object.assign({}, ...offered.map(([, other]) => other.settings?.(rig)));
    open ??= { group, rig: await buildRig(subject, { retries: group.retries }, settings) };
    try {
      await check(afresh(open.rig));
      assert.deepEqual(open.rig.model.refused, [], "the agent tried to reach other addresses");
    } catch (error) {
      // The next case must not inherit a broken agent, and this failure matters more than one in closing.
      await release().catch(() => {});
      throw error;
    }
    if (each === group.cases.at(-1)?.[1]) await release();
  }

  let queue: Promise<unknown> = Promise.resolve();
  const inTurn = (job: () => Promise<void>): Promise<void> => (queue = queue.then(job, job));

  const cases = groups.flatMap((group) =>
    group.cases.map(([id, each]): ConformanceCase => {
      const reason = notOffered[id];
      const check = reason === undefined ? each.run : absence(id, each);
      const name = `${id}: ${reason === undefined ? each.claim : "is not offered"}`;
      const faults = each.faults === undefined ? "" : ` (${each.faults})`;
      const run = (): Promise<void> => inTurn(() => play(group, each, check));
      return { id, claim: each.claim, notOffered: reason, name: name + faults, run };
    }),
  );
  return { cases, close: () => inTurn(release) };
}

/** The rig with the scripts and requests of earlier cases hidden, so that they can neither pass nor fail this one. */
function afresh(rig: Rig): Rig {
  const { model } = rig;
  const earlier = model.requests.length;
  model.on("", { text: defaultReply });
  return {
    ...rig,
    model: {
      ...model,
      get requests() {
        return model.requests.slice(earlier);
      },
      get served() {
        return model.served;
      },
    },
  };
}

function absence(id: CaseId, { run, settings, otherwise }: Case): Case["run"] {
  if (otherwise === undefined) throw misuse(`every driver must pass "${id}"`);
  if (otherwise !== "refused") return otherwise;
  return (rig) => assert.rejects(settings ? rig.reopen(settings(rig)) : run(rig), { code: "unsupported" });
}

function misuse(fault: string): DroverError {
  return new DroverError("invalid_options", `driverConformance(): ${fault}`);
}

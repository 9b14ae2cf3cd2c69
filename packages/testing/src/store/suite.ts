import type { Store } from "@drover/core";
import { commandCases } from "./commands.ts";
import { listCases } from "./listing.ts";
import { logCases } from "./log.ts";
import { ownershipCases } from "./ownership.ts";
import { processCases } from "./processes.ts";
import { recordCases } from "./record.ts";
import { loadStore, type SharedStore } from "./remote.ts";
import { removalCases } from "./removal.ts";
import { withRig } from "./rig.ts";

/** A store to check. Each call of either function must give a new, empty one. */
export type StoreTarget =
  /** For a store that lives in one process. */
  | { readonly create: () => Store | Promise<Store> }
  /** For a store that processes share. It gets further cases, with owners in child processes. */
  | { readonly createShared: () => SharedStore | Promise<SharedStore> };

/** One case, for any test runner: `test(name, run)`. */
export interface StoreCase {
  readonly name: string;
  /** Rejects if the store does not conform. Cases are independent of each other. */
  readonly run: () => Promise<void>;
}

/** The cases that every store must pass. */
export function storeConformance(target: StoreTarget): { readonly cases: readonly StoreCase[] } {
  const create = "create" in target ? target.create : async () => loadStore(await target.createShared());
  const common = { ...logCases, ...listCases, ...removalCases, ...recordCases, ...ownershipCases, ...commandCases };
  const cases = Object.entries(common).map(([name, check]) => ({
    name,
    run: async () => withRig(await create(), check),
  }));
  if ("create" in target) return { cases };

  for (const [name, check] of Object.entries(processCases)) {
    const run = async (): Promise<void> => {
      const shared = await target.createShared();
      await withRig(await loadStore(shared), (rig) => check(rig, shared));
    };
    cases.push({ name, run });
  }
  return { cases };
}

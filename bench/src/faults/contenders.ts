import type { Contender } from "./contender.ts";
import { drover } from "./drover.ts";
import { acpSdk, acpx, agentproc, claudeSdk, codexSdk } from "./peers.ts";

/** The rows of the table: Drover on each wire, then the peers for the same agent. */
export const contenders: readonly Contender[] = [
  drover.claude,
  claudeSdk,
  drover.codex,
  codexSdk,
  drover.acp,
  acpSdk,
  acpx,
  drover.agentproc,
  agentproc,
];

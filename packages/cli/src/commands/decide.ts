import type { Decision } from "@drover/core";
import { detach } from "../detached/detach.ts";
import type { HostFlags } from "../flags.ts";
import { report } from "../terminal/report.ts";

/** `drover approve SESSION [APPROVAL]` and `drover deny SESSION [APPROVAL]` */
export async function decideCommand(
  decision: Decision,
  sessionId: string,
  approval: string | undefined,
  flags: HostFlags,
): Promise<number> {
  const receipt = await detach({ type: "decide", sessionId, approval, decision, flags });
  return report(flags, receipt, `${decision === "allow" ? "allowed" : "denied"} ${receipt.approvalId}`);
}

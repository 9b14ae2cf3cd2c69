import { detach } from "../detached/detach.ts";
import type { HostFlags } from "../flags.ts";
import { report } from "../terminal/report.ts";

const waiting = "Waiting for the agent to take it, which it cannot during a tool call or while an approval is open.\n";

/** `drover steer SESSION TEXT` */
export async function steerCommand(sessionId: string, text: string, flags: HostFlags): Promise<number> {
  const slow = setTimeout(() => process.stderr.isTTY && process.stderr.write(waiting), 2000);
  const receipt = await detach({ type: "steer", sessionId, text, flags }).finally(() => clearTimeout(slow));
  return report(flags, receipt, `${receipt.delivery}`);
}

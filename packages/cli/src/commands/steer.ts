import { detach } from "../detached/detach.ts";
import type { HostFlags } from "../flags.ts";
import { report } from "../terminal/report.ts";

/** `drover steer SESSION TEXT` */
export async function steerCommand(sessionId: string, text: string, flags: HostFlags): Promise<number> {
  const receipt = await detach({ type: "steer", sessionId, text, flags });
  return report(flags, receipt, `${receipt.delivery}`);
}

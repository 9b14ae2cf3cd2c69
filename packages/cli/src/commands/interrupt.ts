import type { HostFlags } from "../flags.ts";
import { withHost } from "../host.ts";
import { hasWork } from "../open-session.ts";
import { report } from "../terminal/report.ts";

/** `drover interrupt SESSION` */
export function interruptCommand(sessionId: string, flags: HostFlags): Promise<number> {
  return withHost(flags, async (host) => {
    const session = await host.session(sessionId);
    const interrupted = hasWork(await session.info());
    if (interrupted) await session.interrupt();
    return report(flags, { sessionId, interrupted }, interrupted ? "interrupted" : "nothing was running");
  });
}

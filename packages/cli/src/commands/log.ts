import type { ApprovalRequest, EventsOptions } from "@drover/backend";
import { exitCodes } from "../exit-codes.ts";
import type { HostFlags } from "../flags.ts";
import { openHost } from "../host.ts";
import { hasWork } from "../open-session.ts";
import { untilSignal } from "../signals.ts";
import { howToDecide } from "../terminal/requests.ts";
import { createTranscript } from "../terminal/transcript.ts";

/** The flags of `drover log` and `drover attach`. */
export interface LogFlags extends HostFlags {
  readonly after?: number;
  readonly stay?: boolean;
}

/** `drover log SESSION` and, with `attach`, `drover attach SESSION`. This host runs no turn, so leaving ends none. */
export async function logCommand(sessionId: string, flags: LogFlags, attach: boolean): Promise<number> {
  const host = await openHost(flags);
  const view = createTranscript(flags);
  const offered = new Set<string>();
  const offer = (request: ApprovalRequest): void => {
    if (flags.json || offered.has(request.id)) return;
    offered.add(request.id);
    const text = `Waiting: ${request.title}\n${howToDecide(sessionId, request, flags.store)}`;
    view.screen.line(process.stdout, text, "yellow");
  };

  return untilSignal(host, async (signal) => {
    const session = await host.session(sessionId);
    const done = async (): Promise<boolean> => !flags.stay && !hasWork(await session.info());
    // Following from beyond the end of the log would miss the end of the work.
    const { after: skipped = 0 } = flags;
    let after = Math.min(skipped, (await session.info()).lastSeq);
    const show = async ({ follow }: EventsOptions): Promise<void> => {
      for await (const event of session.events({ after, follow, signal })) {
        after = event.seq;
        if (event.seq > skipped) await view.show(event);
        if (!follow) continue;
        if (event.type === "approval.requested") offer(event.request);
        if ((event.type === "turn.ended" || event.type === "approval.resolved") && (await done())) return;
      }
    };

    await show({ follow: false });
    (await session.approvals()).forEach(offer);
    if (attach && !signal.aborted) {
      if (!(await done())) await show({ follow: true });
      await show({ follow: false });
    }
    view.screen.endLine();
    if (attach && signal.aborted && process.stderr.isTTY) process.stderr.write("\nDetached. The session goes on.\n");
    return exitCodes.completed;
  });
}

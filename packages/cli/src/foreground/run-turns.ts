import { randomUUID } from "node:crypto";
import type { Input, SessionEvent } from "@drover/core";
import { exitCodeOfResult, exitCodes } from "../exit-codes.ts";
import { Approver } from "../terminal/approver.ts";
import { createView } from "../terminal/view.ts";
import type { Foreground } from "./foreground.ts";

/** Runs a turn for each prompt, up to the first that does not complete, and gives the exit code. */
export async function runTurns(
  foreground: Foreground,
  prompts: Iterable<Input> | AsyncIterable<Input>,
  { json }: { json?: boolean },
): Promise<number> {
  const { host, session, after, stopped, runsHere } = foreground;
  const view = createView({ json });
  const approver = process.stderr.isTTY ? new Approver(session, view.screen) : undefined;
  const ownTurns = new Set<string>();
  if (process.stderr.isTTY) view.screen.line(process.stderr, `session ${session.id}`, "dim");

  const send = async (): Promise<number> => {
    let exitCode: number = exitCodes.completed;
    for await (const prompt of prompts) {
      if (stopped.aborted) break;
      const id = randomUUID();
      ownTurns.add(id);
      exitCode = exitCodeOfResult(await (await foreground.send(prompt, id)).result);
      if (exitCode !== exitCodes.completed) break;
    }
    // Others may have queued turns here, which would end with this process.
    if (!stopped.aborted) await session.release();
    return exitCode;
  };

  const show = async (event: SessionEvent): Promise<void> => {
    const own = event.turnId !== undefined && ownTurns.has(event.turnId);
    if (own || runsHere() || event.type === "approval.resolved") approver?.see(event);
    if (own && !approver && !runsHere() && event.type === "approval.requested") {
      // The owner may have decided first, and then there is nothing left to deny.
      await Promise.allSettled([session.decide(event.request.id, "deny")]);
    }
    // A program that reads stdout must not take another turn's answer for its own.
    if (own || event.turnId === undefined || (process.stdout.isTTY && !json)) await view.show(event);
  };

  const follow = async (): Promise<void> => {
    for await (const event of session.events({ after, follow: true })) await show(event);
  };

  const both = Promise.all([send().finally(() => host.close()), follow()]);
  const [exitCode] = await both.finally(() => approver?.close());
  return exitCode;
}

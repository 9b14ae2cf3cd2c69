// The process that `detach` starts. It does one job, answers, and stays for as long as it has turns to run.
import { messageOf } from "@drover/core";
import { agentNames } from "../agents.ts";
import { exitCodes } from "../exit-codes.ts";
import { agentsFor, openHost } from "../host.ts";
import { untilSignal } from "../signals.ts";
import type { Reply } from "./detach.ts";
import { doJob, type Job } from "./jobs.ts";

const abandoned = new AbortController();
process.once("disconnect", () => abandoned.abort());
process.once("message", (job: Job) => {
  work(job).then(
    (exitCode) => (process.exitCode = exitCode),
    (error: unknown) => {
      const code = error instanceof Error && "code" in error ? error.code : undefined;
      reply({ error: { code, message: messageOf(error) } });
    },
  );
});

async function work(given: Job): Promise<number> {
  const agents = given.type === "run" ? agentsFor(given.agent, given.flags) : agentNames;
  const host = await openHost(given.flags, agents, { approve: () => "wait" });
  return untilSignal(host, async () => {
    const { session, receipt } = await doJob(host, given, abandoned.signal);
    reply({ receipt });
    await session.release();
    return exitCodes.completed;
  });
}

/** With a callback, it is no error if the command has left. */
function reply(message: Reply): void {
  process.send?.(message, () => process.connected && process.disconnect());
}

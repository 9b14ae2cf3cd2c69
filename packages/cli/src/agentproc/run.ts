import { appendFileSync, closeSync, openSync } from "node:fs";
import { type ProfileOptions, type ProfileResult, runProfile } from "@drover/agentproc";
import { DroverError } from "@drover/core";
import { exitCodes } from "../exit-codes.ts";
import { untilSignal } from "../signals.ts";
import { attachmentsOf, readMessage, type RunFlags } from "./flags.ts";
import { fail, note, noteEvent, print, reporting } from "./output.ts";
import { permissionAsker } from "./permissions.ts";

/** `drover agentproc --profile FILE`. */
export const profileCommand = reporting(async (flags: RunFlags & { readonly profile?: string }) => {
  if (!flags.profile) throw new DroverError("invalid_options", "--profile is required");
  return runTurn(flags.profile, await readMessage(flags), flags);
});

/** Runs one turn of the profile in this file, prints it, and gives the exit code. */
export async function runTurn(profile: string, message: string, flags: RunFlags): Promise<number> {
  const journal = flags.journal === undefined ? undefined : openSync(flags.journal, "a", 0o600);
  const run = async (signal: AbortSignal): Promise<number> => {
    let hasRefused = false;
    const result = await runProfile(profile, {
      message,
      sessionId: flags.session || undefined,
      sessionName: flags.sessionName || undefined,
      attachments: attachmentsOf(flags),
      cwd: flags.cwd || undefined,
      env: flags.env,
      timeoutSecs: flags.timeout,
      streaming: flags.stream ? undefined : false,
      signal,
      onJournal(entry) {
        hasRefused ||= "kind" in entry && entry.kind === "error";
        if (journal !== undefined) appendFileSync(journal, `${JSON.stringify(entry)}\n`);
      },
      ...(!flags.raw && { ...(flags.quiet ? quiet : verbose), onPermission: permissionAsker() }),
    });
    return conclude(result, flags, hasRefused);
  };

  try {
    return await untilSignal(undefined, run);
  } catch (error) {
    // A file that cannot be read or parsed is wrong usage. One with an invalid field is a failed run.
    return fail(error, error instanceof DroverError && error.cause ? exitCodes.usage : exitCodes.failed);
  } finally {
    if (journal !== undefined) closeSync(journal);
  }
}

const verbose: Partial<ProfileOptions> = {
  onPartial: (text, role) => noteEvent({ type: "partial", text, role: role || undefined }),
  onSession: (id) => noteEvent({ type: "session", id }),
  onError: (message) => noteEvent({ type: "error", message }),
  onStderr: (line) => note(`[agent stderr] ${line}`),
  onWarning: (text) => note(`[agent stderr] [agentproc runner] ${text}`),
};

// Hidden partials still count as delivered, so `--quiet` leaves stdout as it is without the flag.
const quiet: Partial<ProfileOptions> = { onPartial: () => {} };

/** `--raw` hides the agent's events, and so the error of one that `hasRefused`. It hides no other failure. */
function conclude(
  { reply, sessionId, error, timedOut, exitCode }: ProfileResult,
  { raw }: RunFlags,
  hasRefused: boolean,
): number {
  const failure = error || (timedOut ? "the agent ran out of time" : "");
  if (reply) print(process.stdout, reply);
  if (sessionId && !raw) note(`agentproc:session:${sessionId}`);
  if (failure && !(raw && hasRefused)) note(`agentproc:error:${failure}`);
  return exitCode === 0 ? exitCodes.completed : exitCodes.failed;
}

import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { deferred, onAbort, type Opening, startTimer } from "@drover/core";
import { z } from "zod";
import { sandboxSettings } from "./access.ts";
import { verify } from "./handshake.ts";
import { instructionsFor } from "./launch.ts";
import type { ClaudeOptions } from "./options.ts";
import { type Prepared, readSetup } from "./prepare.ts";
import { readProjectInstructions } from "./project-instructions.ts";
import type { Spawned } from "./spawn.ts";
import { decode } from "./wire.ts";

/** A spare that takes longer than this is worse than a new process. */
const claimMs = 5000;

const claimedSchema = z.object({ initialize: z.looseObject({}) });

/** Moves a spare to its workspace, and gives the repository's instructions. If it rejects, the spare must be closed. */
export async function claim(
  options: ClaudeOptions,
  opening: Opening,
  prepared: Prepared,
  { agent, conversation: { control } }: Spawned,
): Promise<string | undefined> {
  const cwd = resolve(opening.cwd);
  const [now, projectInstructions] = await Promise.all([readSetup(options, cwd), readProjectInstructions(cwd)]);
  const { configDir, user, env, policy, credentials } = prepared;
  const current = { ...now, env: { ...now.env, CLAUDE_ENV_FILE: env.CLAUDE_ENV_FILE } };
  if (!isDeepStrictEqual(current, { configDir, user, env }))
    throw new Error("Its settings or environment have changed.");

  const failed = deferred<never>();
  const fail = (reason: string): void => failed.reject(new Error(reason));
  const answered = Promise.all([
    control.request({
      subtype: "claim_session",
      cwd,
      permission_mode: policy.mode,
      additional_directories: opening.extraDirs.map((dir) => resolve(cwd, dir)),
      append_system_prompt: instructionsFor(opening, projectInstructions),
      include_initialize: true,
    }),
    policy.sandboxed &&
      control.request({ subtype: "apply_flag_settings", settings: { sandbox: sandboxSettings(opening, credentials) } }),
  ]);
  void agent.closed.then(() => fail("It has exited."));
  const stopTimer = startTimer(claimMs, () => fail("It did not answer."));
  const unlisten = onAbort(opening.signal, () => fail("Opening was given up."));
  try {
    const [answer] = await Promise.race([answered, failed.promise]);
    // Only the first handshake says whether the settings were applied, and that one was verified.
    verify({ settings_applied: true, ...decode(claimedSchema, answer, "claim_session").initialize }, policy);
    return projectInstructions;
  } finally {
    stopTimer();
    unlisten();
  }
}

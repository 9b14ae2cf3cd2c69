// What it takes to put a session on a server that was started without it.
import { stat } from "node:fs/promises";
import { isAbsolute } from "node:path";
import { DroverError, onAbort, type Opening, toFailure } from "@drover/core";
import { openDeadline } from "@drover/process";
import { environmentOf } from "./launch.ts";
import type { CodexOptions } from "./options.ts";
import type { Server } from "./server.ts";

/** Where a server runs that belongs to no workspace. */
export const nowhere = "/";

/** Whether a server does the same in any folder. A launcher may confine it to the one that it starts in. */
export function isPortable(options: CodexOptions): boolean {
  const { HOME, CODEX_HOME, CODEX_SQLITE_HOME } = environmentOf(options);
  return !options.launcher && [HOME, CODEX_HOME, CODEX_SQLITE_HOME].every((path) => !path || isAbsolute(path));
}

/** What is settled when a server starts. A session can use any server for which this is the same. */
export function serverKey(options: CodexOptions, opening: Opening): string {
  // These are redacted from the server's stderr, which every session on it may be shown.
  const secrets = Object.values(opening.mcpServers).flatMap((server) =>
    Object.values(("url" in server ? server.headers : server.env) ?? {}),
  );
  const { trustProject, strict } = opening;
  // Only the server knows which variable holds a custom provider's key, so a change in any of the host's counts.
  const environment = [environmentOf(options), options.baseEnv ?? process.env];
  return JSON.stringify([serverFolder(options, opening), trustProject, strict, secrets, environment]);
}

/** The folder for a session's server. It reports a project's configuration only if it started out trusting it. */
export function serverFolder(options: CodexOptions, { trustProject, cwd }: Opening): string {
  return trustProject || !isPortable(options) ? cwd : nowhere;
}

/** Codex would start a thread in a folder that does not exist. */
export async function requireFolder(cwd: string): Promise<void> {
  const found = await stat(cwd).catch(() => undefined);
  if (found?.isDirectory()) return;
  throw new DroverError("invalid_options", `The working directory ${cwd} does not exist, or is not a folder.`);
}

/** `agent.phase` with the session's own clock and signal. The work must reject if the agent ends. */
export function ownPhases(
  agent: Pick<Server["agent"], "fail" | "closed" | "redact">,
  options: CodexOptions,
  cancel: AbortSignal | undefined,
): Server["agent"]["phase"] {
  const step = openDeadline("Codex", options.openTimeoutMs, cancel);
  return async (name, work) => {
    try {
      return await step(
        name,
        (signal) =>
          new Promise((resolve, reject) => {
            onAbort(signal, () => reject(signal.reason));
            work.then(resolve, reject);
          }),
      );
    } catch (error) {
      const failure = toFailure(error, "protocol");
      agent.fail(failure);
      await agent.closed;
      throw DroverError.from({ ...failure, message: agent.redact(failure.message) });
    }
  };
}

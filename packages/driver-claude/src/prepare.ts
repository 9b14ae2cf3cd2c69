import { randomUUID } from "node:crypto";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DroverError, messageOf, type Opening } from "@drover/core";
import { policyFor } from "./access.ts";
import { credentialNames, environmentFor } from "./environment.ts";
import { longestWaitMs } from "./host-tools.ts";
import { checkOpening, type Plan } from "./launch.ts";
import type { ClaudeOptions } from "./options.ts";
import { readProjectInstructions } from "./project-instructions.ts";
import { probeSandbox } from "./sandbox.ts";
import { configDirOf, readUserSettings } from "./user-settings.ts";

/** All that starting Claude Code needs. */
export interface Prepared extends Plan {
  readonly env: Record<string, string>;
  readonly configDir: string;
  /** Removes what was written for this start. */
  readonly cleanUp: () => Promise<void>;
}

/** Looks at the user's settings, the repository and the machine. */
export async function prepare(
  options: ClaudeOptions,
  opening: Opening,
  fork?: Pick<Plan, "forkPoint">,
): Promise<Prepared> {
  checkOpening(opening);
  const { configDir, user, env } = await readSetup(options, opening.cwd);
  const [sandbox, projectInstructions] = await Promise.all([
    opening.access === "workspace-write" && probeSandbox(options, opening, env),
    opening.trustProject ? undefined : readProjectInstructions(opening.cwd),
  ]);
  const credentials = credentialNames(env);
  const { path, cleanUp } = await writeShellPrelude(credentials, env.CLAUDE_ENV_FILE);
  const resume = opening.resume?.toLowerCase();
  return {
    ...(fork ? { ...fork, sessionId: randomUUID(), forkOf: resume } : { sessionId: resume ?? randomUUID() }),
    policy: policyFor(opening.access, sandbox === "works"),
    env: { ...env, CLAUDE_ENV_FILE: path },
    user,
    credentials,
    projectInstructions,
    configDir,
    cleanUp,
  };
}

/** The user's settings as they are now, and the environment that follows from them. */
export async function readSetup(
  options: ClaudeOptions,
  cwd: string,
): Promise<Pick<Prepared, "configDir" | "user" | "env">> {
  const configDir = configDirOf(environmentFor(options), cwd);
  const user = await readUserSettings(configDir);
  const env = environmentFor(options, {
    ...user.env,
    // With this switch, a refusal to start comes as a result that names its reason.
    CLAUDE_CODE_STARTUP_FAILURE_RESULTS: "1",
    // A host tool is silent for as long as it waits for a person.
    CLAUDE_CODE_SDK_MCP_TOOL_IDLE_TIMEOUT: String(longestWaitMs),
  });
  return { configDir, user, env };
}

/**
 * Writes the script that Claude Code runs before each command, to drop its credentials there. Its own switch for that,
 * CLAUDE_CODE_SUBPROCESS_ENV_SCRUB, needs bwrap and leaves empty files such as `package.json` in the workspace.
 */
async function writeShellPrelude(credentials: readonly string[], usersOwn?: string) {
  const inherited = usersOwn ? `. '${usersOwn.replaceAll("'", "'\\''")}'\n` : "";
  try {
    const folder = await mkdtemp(join(tmpdir(), "drover-claude-"));
    const path = join(folder, "prelude.sh");
    await writeFile(path, `unset ${credentials.join(" ")}\n${inherited}`);
    return { path, cleanUp: () => rm(folder, { recursive: true, force: true }).catch(() => {}) };
  } catch (error) {
    throw new DroverError("unsupported", `Claude Code needs a writable temp folder. Set TMPDIR. ${messageOf(error)}`);
  }
}

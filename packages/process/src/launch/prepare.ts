import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { type Command, DroverError, type Launcher, messageOf, parseOptions } from "@drover/core";
import { z } from "zod";
import { findExecutable, searchPath } from "./executable.ts";

// Node refuses a NUL too, but quotes the value, which may be a secret.
const text = z.string().refine((value) => !value.includes("\0"), "cannot hold a NUL character");

const commandSchema = z.object({
  command: text.min(1),
  args: z.array(text),
  cwd: text.min(1),
  env: z.record(z.string().regex(/^[^=]+$/), text),
});

/** A command, and how to turn it into the one that really starts. */
export interface LaunchSpec extends Command {
  readonly launcher?: Launcher;
  /** The command that installs the program, for the message that says it is missing. */
  readonly installHint?: string;
}

/**
 * Applies the launcher, and checks all that can be checked before a spawn. Only the launcher's command has to exist
 * here: the one that it wraps may be in a container.
 *
 * @param tags - Variables that the child must have, whatever the launcher does.
 */
export async function prepareCommand(spec: LaunchSpec, tags: Command["env"]): Promise<Command> {
  const asked = anchor(spec, tags, "The command");
  const final = spec.launcher ? anchor(await launch(spec.launcher, asked), tags, "The launcher's command") : asked;
  await requireFolder(final.cwd);
  const installHint = final.command === asked.command ? spec.installHint : undefined;
  return { ...final, command: await findExecutable(final, installHint) };
}

/**
 * Resolves relative paths against the host's folder. The child would resolve them against the workspace, which could
 * then supply the program or its interpreter.
 */
function anchor(given: Command, tags: Command["env"], subject: string): Command {
  const { command, args, cwd, env } = parseOptions(commandSchema, given, subject);
  return {
    command: command.includes("/") ? resolve(command) : command,
    args,
    cwd: resolve(cwd),
    env: { ...env, ...(env.PATH !== undefined && { PATH: searchPath(env.PATH).join(":") }), ...tags },
  };
}

async function launch(launcher: Launcher, command: Command): Promise<Command> {
  try {
    return await launcher(command);
  } catch (error) {
    if (error instanceof DroverError) throw error;
    throw new DroverError("invalid_options", `The launcher failed: ${messageOf(error)}`);
  }
}

async function requireFolder(cwd: string): Promise<void> {
  // The trailing dot makes the call need what a change of directory needs: a folder that may be entered.
  await stat(`${cwd}/.`).catch((error: NodeJS.ErrnoException) => {
    const faults: Record<string, string> = { ENOENT: "does not exist", ENOTDIR: "is not a folder" };
    const fault = faults[error.code ?? ""] ?? `cannot be entered (${error.code})`;
    throw new DroverError("invalid_options", `The working directory ${cwd} ${fault}. Check cwd.`);
  });
}

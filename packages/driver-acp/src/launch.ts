import { realpath, stat } from "node:fs/promises";
import {
  buildEnvironment,
  capture,
  type ChildSpec,
  instructionFolders,
  makePrivateFolder,
  readInstructionFile,
  startChild,
} from "@drover/acp-transport-stdio";
import { describeRecipe, DroverError, type Environment, headline, type Opening } from "@drover/core";
import type { Agent, Inbox, Started } from "./agent.ts";
import type { PresetOptions } from "./options.ts";
import type { Preset, Setup } from "./preset.ts";

/** A preset, or the little that is known of any other program. */
export type Program = Omit<Preset, "install"> & Partial<Pick<Preset, "install">>;

/** An agent that runs as a child of this process. */
export function localAgent(program: Program, options: PresetOptions): Agent {
  return {
    profile: program,
    options,
    // A missing cwd gets its message when the process starts, and a missing extra folder grants nothing yet.
    locate: (path) => realpath(path).catch(() => path),
    async start(opening, inbox) {
      const folder = program.setup && (await makePrivateFolder());
      return launch(program, options, opening, { ...inbox, folder }).catch(async (error: unknown) => {
        await folder?.remove();
        throw error;
      });
    },
  };
}

async function launch(
  program: Program,
  options: PresetOptions,
  opening: Opening,
  child: Inbox & Pick<ChildSpec, "folder">,
): Promise<Started> {
  const { name, variables, setup: prepare = {} } = program;
  const command = options.executable ?? program.command;
  const installHint = program.install && describeRecipe(program.install);
  const environment = (own?: Environment, enforced?: Environment): Record<string, string> =>
    buildEnvironment({ ...options, env: { ...options.env, ...enforced } }, variables, own);

  async function run(args: readonly string[], env?: Environment): Promise<string> {
    const { cwd, owner, signal } = opening;
    const { launcher, openTimeoutMs: timeoutMs } = options;
    const spec = { command, args, env: environment({}, env), cwd, owner, signal, launcher, timeoutMs, installHint };
    const { code, stdout, stderr } = await capture(spec);
    if (code === 0) return stdout;
    throw new DroverError("agent_exited", `"${command} ${args.join(" ")}" failed: ${headline(stderr)}`);
  }

  const instructions = await gatherInstructions(program, opening);
  const folder = child.folder?.path ?? "";
  const setup: Setup =
    typeof prepare === "function"
      ? await prepare({ ...opening, instructions, env: environment(), folder, run })
      : (prepare[opening.access] ?? {});
  // Otherwise starting the process checks the workspace.
  if (setup.cwd !== undefined && !(await stat(opening.cwd).catch(() => undefined))?.isDirectory()) {
    throw new DroverError("invalid_options", `The working directory ${opening.cwd} is not a folder. Check cwd.`);
  }
  const env = environment(setup.env, setup.enforcedEnv);
  const authMethod = typeof program.authMethod === "function" ? program.authMethod(env) : program.authMethod;
  await child.folder?.write(setup.files ?? {});
  const channel = await startChild({
    name,
    command,
    args: [...program.args, ...(setup.args ?? []), ...(options.args ?? [])],
    env,
    installHint,
    options,
    opening: { ...opening, cwd: setup.cwd ?? opening.cwd },
    ...child,
  });
  return { channel, setup, instructions, authMethod };
}

async function gatherInstructions({ instructionFiles = [] }: Program, opening: Opening): Promise<string | undefined> {
  const folders = opening.trustProject || instructionFiles.length === 0 ? [] : await instructionFolders(opening.cwd);
  const project = folders.map(async (folder) => {
    const file = (await Promise.all(instructionFiles.map((name) => readInstructionFile(folder, name)))).find(Boolean);
    return file && `# Project instructions from ${file.path}\n\n${file.text}`;
  });
  return [...(await Promise.all(project)), opening.instructions].filter(Boolean).join("\n\n") || undefined;
}

import {
  describeRecipe,
  type DriverOptions,
  headline,
  type InstallRecipe,
  type Readiness,
  toFailure,
} from "@drover/core";
import { capture, type Captured } from "./capture.ts";

/** An agent's program, as `checkProgram` runs it. */
export interface Program {
  readonly command: string;
  readonly env: Readonly<Record<string, string>>;
  readonly options: DriverOptions;
  readonly recipe?: InstallRecipe;
  /** The command that logs a user in. */
  readonly loginCommand?: string;
  /** Default: `--version`. Null for a program that has no such flag: then `inspect` must start it. */
  readonly versionArgs?: readonly string[] | null;
}

/** What only a driver can find out about its program. */
export type Findings = Pick<Readiness, "loggedIn" | "access"> & Partial<Pick<Readiness, "version" | "problems">>;

/** Runs the program with these arguments, in a folder that holds no project. */
export type RunProgram = (args: readonly string[]) => Promise<Captured>;

/** The shared part of `Driver.check`. It never rejects: what `inspect` throws becomes a problem. */
export async function checkProgram(
  program: Program,
  inspect: (run: RunProgram) => Promise<Findings>,
): Promise<Readiness> {
  const { command, env, options, recipe, loginCommand, versionArgs = ["--version"] } = program;
  const { launcher, openTimeoutMs: timeoutMs } = options;
  const run: RunProgram = (args) => capture({ command, args, env, cwd: "/", launcher, timeoutMs });
  let version: string | undefined;
  try {
    const said = versionArgs && (await run(versionArgs));
    if (said && said.code !== 0) throw new Error(`${command} does not start: ${headline(said.stderr || said.stdout)}`);
    version = said?.stdout.match(/\d+\.\d+[\w.+-]*/)?.[0];

    const found = await inspect(run);
    const login = { level: "error", message: "Not logged in.", fix: loginCommand } as const;
    const problems = [...(found.loggedIn === "no" ? [login] : []), ...(found.problems ?? [])];
    return { installed: true, version, ...found, problems };
  } catch (error) {
    const { code, message } = toFailure(error, "agent_exited");
    const installed = code !== "not_installed";
    const fix = !installed && recipe ? describeRecipe(recipe) : undefined;
    return { installed, version, loggedIn: "unknown", access: [], problems: [{ level: "error", message, fix }] };
  }
}

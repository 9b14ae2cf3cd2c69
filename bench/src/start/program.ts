import { fileURLToPath } from "node:url";
import { execa } from "execa";
import type { Site } from "../stage/stage.ts";

/** The `drover` command. */
export const droverScript = fileURLToPath(new URL("../bin/drover.cjs", import.meta.resolve("@drover/cli")));

/** Node, with these arguments, at a site. */
export interface Program {
  readonly site: Site;
  readonly args: readonly string[];
  /** Another Node than the one that runs the benchmarks. */
  readonly node?: string;
}

/** Runs a program from start to exit, and gives the milliseconds. `check` gets its output, and throws if it is wrong. */
export async function timeProgram(
  { site: { cwd, env }, args, node = process.execPath }: Program,
  input: string,
  check: (stdout: string) => void,
): Promise<number> {
  const { stdout, durationMs } = await execa(node, args, { cwd, env, extendEnv: false, input });
  check(stdout);
  return durationMs;
}

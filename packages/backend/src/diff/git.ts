import { DroverError, type Environment } from "@drover/core";
import { buildEnvironment, capture } from "@drover/process";

/** How to run git once. */
export interface GitCall {
  readonly cwd: string;
  readonly env?: Environment;
  /** A file to give as standard input. */
  readonly inputFile?: string;
  /** Takes the status 1 for "none", as `config` and `check-ignore` mean it. */
  readonly mayFindNothing?: boolean;
  /** Stops git once it has printed more than this, and gives what came until then. */
  readonly stopAfterBytes?: number;
}

/** Where the user's configuration is. The other `GIT_` variables could point git at another repository. */
const configVariables = [/^GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_\d+|VALUE_\d+)$/];

/** Runs git, and gives its output as bytes, since neither names nor contents need be UTF-8. */
export async function git(args: readonly string[], call: GitCall): Promise<Buffer> {
  const { cwd, env, inputFile, mayFindNothing, stopAfterBytes } = call;
  const chunks: Buffer[] = [];
  try {
    const { code, stderr } = await capture({
      // `capture` gives no input, and arguments can carry neither all names nor enough of them.
      ...(inputFile === undefined
        ? { command: "git", args }
        : { command: "/bin/sh", args: ["-c", 'exec git "$@" <"$0"', inputFile, ...args] }),
      cwd,
      env: buildEnvironment({}, configVariables, env),
      timeoutMs: 120_000,
      maxOutputBytes: stopAfterBytes ?? 256 * 1024 * 1024,
      onStdout: (chunk) => void chunks.push(chunk),
    });
    if (code !== 0 && !(code === 1 && mayFindNothing)) {
      throw new DroverError(
        "invalid_options",
        `A diff needs a git workspace that git can read, in ${cwd}: ${stderr.trim()}`,
      );
    }
  } catch (error) {
    if (!(error instanceof DroverError)) throw error;
    if (error.code === "not_installed") throw new DroverError("not_installed", `A diff needs git. ${error.message}`);
    if (error.code !== "too_large" || stopAfterBytes === undefined) throw error;
  }
  return Buffer.concat(chunks);
}

/** Splits the output of `-z`. Each character stands for one byte, so that any name goes back to git unchanged. */
export function fieldsOf(output: Buffer): string[] {
  return output.toString("latin1").split("\0").slice(0, -1);
}

/** Reads the output of `--name-status -z`. */
export function statusesOf(output: Buffer): { status: string; path: string }[] {
  const fields = fieldsOf(output);
  return fields.flatMap((status, at) => (at % 2 === 0 ? [{ status, path: fields[at + 1]! }] : []));
}

import type { DriverOptions, Opening } from "@drover/core";
import { capture } from "@drover/process";

/** Whether Claude Code's sandbox can start, lacks a program, or has its programs and still fails. */
export type SandboxState = "works" | "missing" | "broken";

const notFound = 127;
// macOS has its sandbox built in. On Linux, bwrap can be installed and still fail, as it does in most containers.
const probe = `[ "$(uname)" = Darwin ] && exit
  command -v socat || exit ${notFound}
  exec bwrap --unshare-user --unshare-net --unshare-pid --ro-bind / / --dev /dev --proc /proc true`;

/** Tries Claude Code's sandbox. The probe goes through the launcher, so it runs where Claude Code will. */
export async function probeSandbox(
  { launcher }: DriverOptions,
  { cwd, owner, signal }: Opening,
  env: Record<string, string>,
): Promise<SandboxState> {
  const spec = { command: "/bin/sh", args: ["-c", probe], cwd, env, launcher, owner, signal, timeoutMs: 5000 };
  // Whatever keeps the probe from starting will stop Claude Code too, with a message that names it.
  const exit = await capture(spec).catch(() => undefined);
  if (exit?.code === 0) return "works";
  return exit?.code === notFound ? "missing" : "broken";
}

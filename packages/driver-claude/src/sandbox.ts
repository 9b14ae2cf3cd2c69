import { type DriverOptions, type Opening, within } from "@drover/core";
import { supervise } from "@drover/process";

// macOS has its sandbox built in. On Linux, bwrap can be installed and still fail, as it does in most containers.
const probe = `[ "$(uname)" = Darwin ] ||
  { command -v socat && exec bwrap --unshare-user --unshare-net --unshare-pid --ro-bind / / --dev /dev --proc /proc true; }`;

const probeTimeoutMs = 5000;

/** Whether Claude Code's sandbox can start. The probe goes through the launcher, so it runs where Claude Code will. */
export async function sandboxWorks(
  { launcher }: DriverOptions,
  { cwd, owner, signal }: Opening,
  env: Record<string, string>,
): Promise<boolean> {
  const spec = { command: "/bin/sh", args: ["-c", probe], cwd, env, launcher, owner, signal };
  // Whatever keeps the probe from starting will stop Claude Code too, with a message that names it.
  const child = await supervise(spec).catch(() => undefined);
  if (!child) return false;
  const exit = await within(probeTimeoutMs, child.exited);
  await child.terminate();
  return exit?.code === 0;
}

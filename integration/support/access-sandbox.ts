import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdtemp, readdir, symlink } from "node:fs/promises";
import { delimiter, join } from "node:path";

/** Whether Claude Code's sandbox must work: because this machine can run it, or because DROVER_SANDBOX=1 says so. */
export const claudeHasSandbox =
  process.env.DROVER_SANDBOX === "1" ||
  process.platform === "darwin" ||
  spawnSync("sh", ["-c", "socat -V && bwrap --unshare-all --ro-bind / / --proc /proc true"]).status === 0;

/** The `PATH` of `env` with every program but `bwrap`. The folders that this takes are made in `home`. */
export async function pathWithoutBwrap({ env, home }) {
  const folders = env.PATH.split(delimiter).map(async (folder) => {
    if (!existsSync(join(folder, "bwrap"))) return folder;
    const copy = await mkdtemp(join(home, "bin-"));
    const names = (await readdir(folder)).filter((name) => name !== "bwrap");
    await Promise.all(names.map((name) => symlink(join(folder, name), join(copy, name))));
    return copy;
  });
  return (await Promise.all(folders)).join(delimiter);
}

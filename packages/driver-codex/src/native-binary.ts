import { access, constants, readFile, realpath, stat } from "node:fs/promises";
import { createRequire } from "node:module";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import type { Environment } from "@drover/core";

const npmLauncher = "/@openai/codex/bin/codex.js";
const pnpmShim = /^\s*exec node +"\$basedir\/([^"$]+)" "\$@"$/m;
const largestShimBytes = 16 * 1024;

const processors: Record<string, string> = { x64: "x86_64", arm64: "aarch64" };
const systems: Record<string, string> = { linux: "unknown-linux-musl", darwin: "apple-darwin" };

/**
 * If `executable` is the launcher of the npm package, gives the binary that it would start and the variables that it
 * would add. That saves a Node process per session. Anything unfamiliar gives nothing, and is then started as it is.
 */
export async function findNativeBinary(
  executable: string,
  path = "",
): Promise<{ command: string; env: Environment } | undefined> {
  try {
    const script = await followShim(await locate(executable, path));
    if (!script.endsWith(npmLauncher)) return undefined;
    const { platform, arch } = process;
    const manifest = createRequire(script).resolve(`@openai/codex-${platform}-${arch}/package.json`);
    const command = join(dirname(manifest), "vendor", `${processors[arch]}-${systems[platform]}`, "bin/codex");
    await access(command, constants.X_OK);
    const manager = script.includes("/.pnpm/") ? "PNPM" : script.includes("/.bun/") ? "BUN" : "NPM";
    const env = { CODEX_MANAGED_PACKAGE_ROOT: dirname(dirname(script)), [`CODEX_MANAGED_BY_${manager}`]: "1" };
    return { command, env };
  } catch {
    return undefined;
  }
}

async function locate(executable: string, path: string): Promise<string> {
  const candidates = executable.includes("/")
    ? [executable]
    : path.split(delimiter).map((dir) => join(dir, executable));
  for (const candidate of candidates) {
    // What a relative path means is for the supervisor to decide.
    if (!isAbsolute(candidate)) break;
    const isExecutable = await access(candidate, constants.X_OK).then(
      () => true,
      () => false,
    );
    if (isExecutable) return realpath(candidate);
  }
  throw new Error(`${executable} was not found.`);
}

/** npm links to a package's script, where pnpm writes a shell script that starts it. */
async function followShim(file: string): Promise<string> {
  if (file.endsWith(npmLauncher) || (await stat(file)).size > largestShimBytes) return file;
  const target = pnpmShim.exec(await readFile(file, "utf8"))?.[1];
  return target === undefined ? file : realpath(join(dirname(file), target));
}

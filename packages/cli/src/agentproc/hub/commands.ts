import { existsSync, lstatSync } from "node:fs";
import { cp, readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { exitCodes } from "../../exit-codes.ts";
import { readMessage, type RunFlags } from "../flags.ts";
import { note, print, reporting } from "../output.ts";
import { listProfiles } from "./listing.ts";
import { cachedProfile } from "./profile.ts";
import { hubSource } from "./source.ts";

interface HubFlags {
  readonly refresh?: boolean;
}

/** `drover agentproc hub list`. */
export const listCommand = reporting(async ({ refresh }: HubFlags) => {
  const rows = (await listProfiles(hubSource(process.env), refresh)).map(
    ({ name, tested, description }) => `  ${name.padEnd(15)} ${tested.padEnd(12)} ${description}\n`,
  );
  const advice = 'Run `drover agentproc hub run <name> -p "hi"` to use one.';
  print(process.stdout, `Available profiles in the official hub:\n\n${rows.join("")}\n${advice}`);
  return exitCodes.completed;
});

/** `drover agentproc hub show NAME`. */
export const showCommand = reporting(async (name: string, flags: HubFlags) => {
  const readme = join(await folderOf(name, flags), "README.md");
  print(process.stdout, existsSync(readme) ? await readFile(readme, "utf8") : `(no README.md for profile '${name}')`);
  return exitCodes.completed;
});

/** `drover agentproc hub install NAME`. It overwrites neither a profile nor the `_shared` that others may use. */
export const installCommand = reporting(async (name: string, flags: HubFlags) => {
  const folder = await folderOf(name, flags);
  if (isTaken(name)) throw new Error(`target already exists: ${resolve(name)}`);
  await cp(folder, name, { recursive: true });
  const shared = join(folder, "..", "_shared");
  if (existsSync(shared) && !isTaken("_shared")) await cp(shared, "_shared", { recursive: true });

  const profile = join(name, "profile.yaml");
  note(`installed to: ${resolve(name)}\n\nNext: edit ${profile} if you want, then run:`);
  note(`  drover agentproc --profile ${profile} --prompt "hi" --cwd <your-project>`);
  return exitCodes.completed;
});

/** `drover agentproc hub run NAME`. A relative `--cwd` starts at the caller's folder, never inside the cache. */
export const runCommand = reporting(async (name: string, flags: HubFlags & RunFlags) => {
  const message = await readMessage(flags);
  const profile = join(await folderOf(name, flags), "profile.yaml");
  const { runTurn } = await import("../run.ts");
  const { cwd = "" } = flags;
  return runTurn(profile, message, { ...flags, cwd: /^~(\/|$)/.test(cwd) ? cwd : resolve(cwd) });
});

function folderOf(name: string, { refresh }: HubFlags): Promise<string> {
  return cachedProfile(hubSource(process.env), name, refresh);
}

/** Also true for a link that leads nowhere, which a copy must not follow. */
function isTaken(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

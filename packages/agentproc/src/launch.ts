import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { type DriverOptions, DroverError, type Environment } from "@drover/core";
import { isSessionId } from "@drover/driver-agentproc";
import type { ProfileOptions } from "./options.ts";
import type { Profile } from "./profile.ts";

/** A profile with its placeholders and variables filled in for one run. */
export interface Launch {
  readonly command: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly driverOptions: DriverOptions;
  /** The variables that `env_allowlist` kept back. */
  readonly blocked: readonly string[];
}

/** All that the protocol lets an agent inherit. */
const inherited = `PATH HOME USER LOGNAME SHELL LANG LC_ALL LC_CTYPE LC_MESSAGES TERM TMPDIR TZ PWD SystemRoot TEMP TMP
  USERPROFILE USERNAME PATHEXT COMSPEC APPDATA LOCALAPPDATA PROGRAMDATA NUMBER_OF_PROCESSORS PROCESSOR_ARCHITECTURE
  OS`.split(/\s+/);

const reference = /\{\{(SESSION_ID|SESSION_NAME|PROFILE_DIR)\}\}|\$\{(\w+)\}/g;

/** Fills a profile in. `host` is the environment that `${NAME}` reads. */
export function launchOf(profile: Profile, options: ProfileOptions, host: Environment): Launch {
  const folder = profile.file === undefined ? "" : dirname(resolve(profile.file));
  const placeholders: Environment = {
    SESSION_ID: options.sessionId,
    SESSION_NAME: options.sessionName || "default",
    PROFILE_DIR: folder,
  };
  const blocked = new Set<string>();

  function variable(name: string): string {
    if (profile.env_allowlist?.includes(name) === false) blocked.add(name);
    else if (Object.hasOwn(host, name)) return host[name] ?? "";
    return "";
  }

  // One pass, so that a session's name cannot read a variable, nor a variable's value hold a placeholder.
  const fill = (text: string, read?: typeof variable): string =>
    text.replace(reference, (whole, placeholder: string | undefined, name: string) =>
      placeholder === undefined ? (read?.(name) ?? whole) : (placeholders[placeholder] ?? ""),
    );

  const names = [profile.command, options.cwd ?? profile.cwd].some((path) => path?.includes("{{SESSION_NAME}}"));
  if (names && !isSessionId(placeholders.SESSION_NAME!)) {
    throw new DroverError(
      "invalid_options",
      "This profile puts the session's name in a path, so it cannot be . or .., nor hold a slash.",
    );
  }
  const inHome = (path: string): string => path.replace(/^~(?=$|\/)/, () => homedir());
  const asked = options.cwd === undefined ? fill(inHome(profile.cwd ?? "")) : inHome(options.cwd);
  const cwd = asked === "" ? process.cwd() : resolve(folder, asked);
  const command = fill(profile.command?.trim() ?? "");
  const env = Object.fromEntries(Object.entries(profile.env).map(([name, value]) => [name, fill(value, variable)]));
  return {
    // A profile's relative command starts from its cwd, where a driver's would start from the host's.
    command: command.includes("/") ? resolve(cwd, command) : command,
    args: profile.args.map((arg) => fill(arg)),
    cwd,
    driverOptions: {
      baseEnv: Object.fromEntries(inherited.map((name) => [name, host[name]])),
      passEnv: inherited,
      env: { ...env, ...options.env },
      killGraceMs: profile.kill_grace_secs * 1000,
    },
    blocked: [...blocked],
  };
}

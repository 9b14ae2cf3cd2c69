import { accessLevels, DroverError, type InstallRecipe } from "@drover/core";
import type { Preset } from "../preset.ts";

/** Installs global npm packages. */
export function npmInstall(...packages: string[]): InstallRecipe {
  return { command: "npm", args: ["install", "--global", ...packages] };
}

/** For an agent on which every level was seen to hold. */
export function everyLevelOn(...versions: string[]): NonNullable<Preset["verified"]> {
  return { versions, access: accessLevels };
}

/** Lets through only these flags, since most others loosen access. Write a value after an equals sign. */
export function onlyFlags(...flags: string[]): (args: readonly string[]) => string | undefined {
  return (args) => {
    const stranger = args.find((arg) => !flags.includes(arg.replace(/=.*/s, "")));
    if (stranger === undefined) return undefined;
    return `${stranger} could change access. Only these are passed on, as --flag or --flag=value: ${flags.join(", ")}`;
  };
}

/** A script for a shell to read before each command, which takes the agent's credentials away from it. */
export function unsetScript(names: readonly string[]): string {
  return `unset ${names.join(" ")}\n`;
}

/** Refuses settings that cannot be honoured. */
export function refuse(message: string): never {
  throw new DroverError("unsupported", message);
}

import { readFile, stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { type Access, accessLevels, type Driver, DroverError, messageOf, parseOptions } from "@drover/core";
import { z } from "zod";
import { agentNames, loadDriver } from "../agents.ts";

/** What the operator allows. The handler has the defaults for what is left out. */
export interface ServeConfig {
  readonly drivers: Record<string, Driver>;
  readonly roots?: readonly string[];
  readonly access?: Access;
}

const configSchema = z.strictObject({
  // Each driver checks its own options.
  drivers: z
    .record(z.string(), z.looseObject({}), 'expected agents with their options, such as { "claude": {} }')
    .refine((drivers) => Object.keys(drivers).length > 0, "expected at least one agent")
    .default(Object.fromEntries(agentNames.map((name) => [name, {}]))),
  roots: z.array(z.string().min(1)).min(1).optional(),
  access: z.enum(accessLevels).optional(),
});

/** Reads the file that `--config` names, if any, and loads its drivers. Relative roots start at its folder. */
export async function readConfig(file: string | undefined): Promise<ServeConfig> {
  if (file === undefined) return { drivers: await loadDrivers(configSchema.parse({}).drivers) };
  try {
    const json: unknown = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(await readFile(file)));
    const { drivers, roots, access } = parseOptions(configSchema, json, "its settings");
    return {
      drivers: await loadDrivers(drivers),
      roots: roots && (await Promise.all(roots.map((root) => folder(resolve(dirname(file), root))))),
      access,
    };
  } catch (error) {
    const cause = error instanceof SyntaxError ? `it is not JSON: ${error.message}` : messageOf(error);
    throw new DroverError("invalid_options", `The config file "${file}" cannot be used: ${cause}`);
  }
}

async function loadDrivers(options: Record<string, object>): Promise<Record<string, Driver>> {
  const drivers: Record<string, Driver> = {};
  for (const [name, given] of Object.entries(options)) drivers[name] = await loadDriver(name, given);
  return drivers;
}

async function folder(path: string): Promise<string> {
  if ((await stat(path).catch(() => undefined))?.isDirectory()) return path;
  throw new Error(`the root "${path}" is not an existing folder.`);
}

import {
  callback,
  describeRecipe,
  type DriverOptions,
  DroverError,
  type InstallOptions,
  type InstallRecipe,
  parseOptions,
} from "@drover/core";
import { z } from "zod";
import { buildEnvironment } from "../launch/environment.ts";
import type { Sink } from "../output/read-pipe.ts";
import { capture } from "./capture.ts";

const optionsSchema = z.strictObject({
  dryRun: z.boolean().optional(),
  onOutput: callback<(text: string) => void>().optional(),
  signal: z.instanceof(AbortSignal).optional(),
});

/** The shared part of `Driver.install`. The installer gets the user's npm settings, and none of a repository's. */
export async function installProgram(
  recipe: InstallRecipe,
  driver: DriverOptions,
  options: InstallOptions = {},
): Promise<InstallRecipe> {
  const { dryRun, onOutput, signal } = parseOptions(optionsSchema, options, "install()");
  if (dryRun) return recipe;
  if ("url" in recipe) throw new DroverError("not_installed", `This agent is installed by hand, from ${recipe.url}`);

  const show =
    (decoder = new TextDecoder()): Sink =>
    (chunk) => {
      onOutput?.(decoder.decode(chunk, { stream: true }));
    };
  const { code, stderr } = await capture({
    ...recipe,
    cwd: "/",
    env: buildEnvironment(driver, [/^npm_config_/i, "NPM_TOKEN"]),
    launcher: driver.launcher,
    timeoutMs: Infinity,
    maxOutputBytes: Infinity,
    signal,
    onStdout: show(),
    onStderr: show(),
  });
  if (code === 0) return recipe;
  throw new DroverError("not_installed", `"${describeRecipe(recipe)}" failed with status ${code}.\n${stderr}`.trim());
}

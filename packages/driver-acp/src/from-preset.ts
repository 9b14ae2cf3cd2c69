import { installProgram } from "@drover/acp-transport-stdio";
import { parseOptions, type ProgramDriver } from "@drover/core";
import { check } from "./check.ts";
import { driverFor } from "./driver.ts";
import { localAgent } from "./launch.ts";
import { type PresetOptions, presetOptionsSchema } from "./options.ts";
import type { Preset } from "./preset.ts";

/** Makes the driver factory for a known agent. Each session gets a process of its own. */
export function fromPreset(preset: Preset): (options?: PresetOptions) => ProgramDriver {
  return (options = {}) => {
    const checked = parseOptions(presetOptionsSchema(preset), options, `${preset.id}()`);
    return {
      ...driverFor(localAgent(preset, checked)),
      check: () => check(preset, checked, preset.versionArgs),
      install: (installOptions) => installProgram(preset.install, checked, installOptions),
    };
  };
}

import { type DriverOptions, programOptionsSchema } from "@drover/core";
import { faultInArgs } from "./extra-args.ts";

/** What `claude()` takes. */
export interface ClaudeOptions extends DriverOptions {
  /** The program to start. Default: `claude`, found on the `PATH`. */
  readonly executable?: string;
  /** More arguments for Claude Code. They may not repeat or undo the driver's own, nor widen access. */
  readonly args?: readonly string[];
}

/** Checks `ClaudeOptions`. */
export const optionsSchema = programOptionsSchema(faultInArgs);

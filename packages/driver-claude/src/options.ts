import { type DriverOptions, driverOptionsSchema } from "@drover/core";
import { z } from "zod";
import { faultInArgs } from "./extra-args.ts";

/** What `claude()` takes. */
export interface ClaudeOptions extends DriverOptions {
  /** The program to start. Default: `claude`, found on the `PATH`. */
  readonly executable?: string;
  /** More arguments for Claude Code. They may not repeat or undo the driver's own, nor widen access. */
  readonly args?: readonly string[];
}

/** Checks `ClaudeOptions`. */
export const optionsSchema = driverOptionsSchema.extend({
  executable: z.string().min(1).optional(),
  args: z
    .array(z.string())
    .superRefine((args, context) => {
      const message = faultInArgs(args);
      if (message !== undefined) context.addIssue({ code: "custom", message });
    })
    .optional(),
});

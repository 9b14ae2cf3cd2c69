import { type DriverOptions, programOptionsSchema } from "@drover/core";
import { z } from "zod";
import { findConflict } from "./extra-args.ts";

/** What `codex()` takes. */
export interface CodexOptions extends DriverOptions {
  /** The program to start, as a path or a name on the agent's PATH. Default: `codex`. */
  readonly executable?: string;
  /** More arguments for `codex app-server`. They may not repeat or undo what the driver sets. */
  readonly args?: readonly string[];
  /** Puts this driver's sessions on one server, which saves memory. They then share its fate. Default: false. */
  readonly share?: boolean;
}

/** Checks `CodexOptions`. */
export const optionsSchema = programOptionsSchema((args) => {
  const conflict = findConflict(args);
  return conflict && `"${conflict}" repeats or undoes what the driver sets; use the session's options instead`;
}).extend({ share: z.boolean().optional() });

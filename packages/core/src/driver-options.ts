import { z } from "zod";
import { callback } from "./validate.ts";

/** Environment variables. An undefined value leaves the variable out. */
export type Environment = Readonly<Record<string, string | undefined>>;

/** A program about to be started. */
export interface Command {
  readonly command: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env: Readonly<Record<string, string>>;
}

/** Rewrites a command before it starts, to wrap it in a sandbox or a container. */
export type Launcher = (command: Command) => Command | Promise<Command>;

/** What every driver factory takes. */
export interface DriverOptions {
  /** Variables to set in the agent's environment. They win over all others. */
  readonly env?: Environment;
  /** More names to copy from the host's environment, beyond the basic ones and the provider's own. */
  readonly passEnv?: readonly string[];
  /** Stands in for the host's environment, so that nothing is copied from `process.env`. */
  readonly baseEnv?: Environment;
  /** The model for sessions that name none. */
  readonly model?: string;
  readonly launcher?: Launcher;
  /** The longest line that the agent may send. Default: 128 MiB. */
  readonly maxLineBytes?: number;
  /** How much of the end of stderr is kept for error messages. Default: 8 KiB. */
  readonly stderrBytes?: number;
  /** How long the agent has to become ready. Default: 60 s. */
  readonly openTimeoutMs?: number;
  /** How long the agent has between SIGTERM and SIGKILL. Default: 2 s. */
  readonly killGraceMs?: number;
}

// `process.env` is not a plain object, which a record schema insists on.
const environment = z.object({}).catchall(z.string().optional());

/** Checks `DriverOptions`. Each driver extends it with its own. */
export const driverOptionsSchema = z.strictObject({
  env: environment.optional(),
  passEnv: z.array(z.string().min(1)).optional(),
  baseEnv: environment.optional(),
  model: z.string().min(1).optional(),
  launcher: callback<Launcher>().optional(),
  maxLineBytes: z.int().positive().optional(),
  stderrBytes: z.int().positive().optional(),
  openTimeoutMs: z.number().positive().optional(),
  killGraceMs: z.number().nonnegative().optional(),
});

/**
 * Checks the options of a driver for one known program, which also takes `executable` and `args`.
 *
 * @param faultInArgs - Says why these extra arguments cannot be passed on, if they cannot.
 */
export function programOptionsSchema(faultInArgs: (args: string[]) => string | undefined) {
  const args = z.array(z.string()).superRefine((given, context) => {
    const fault = faultInArgs(given);
    if (fault !== undefined) context.addIssue(fault);
  });
  return driverOptionsSchema.extend({ executable: z.string().min(1).optional(), args: args.optional() });
}

import { DroverError, parseOptions, timeSchema } from "@drover/core";
import { z } from "zod";

/** A checked profile, with its defaults filled in. The fields keep the protocol's names, and their placeholders. */
export interface Profile {
  /** One program. It is never split, and no shell reads it. */
  readonly command?: string;
  readonly args: readonly string[];
  /** The name of a built-in or registered executor. A known one is used in place of `command`. */
  readonly executor?: string;
  readonly cwd?: string;
  readonly env: Readonly<Record<string, string>>;
  /** The host's variables that `${NAME}` may read. Absent means all of them. */
  readonly env_allowlist?: readonly string[];
  /** 0 means no limit. */
  readonly timeout_secs: number;
  /** 0 means no limit. */
  readonly budget_secs?: number;
  readonly deadline?: string;
  readonly kill_grace_secs: number;
  readonly streaming: boolean;
  readonly permission: boolean;
  /** The file that it came from. Its folder is `{{PROFILE_DIR}}`. */
  readonly file?: string;
  /** Values that the protocol says to pass over, and that are probably mistakes. A run reports them. */
  readonly warnings: readonly string[];
}

const defaultTimeoutSecs = 1800;
const hubKeys = ["name", "description", "cli", "cli_install", "tested", "maintainer", "tags", "notes"];

const expectedSeconds = "expected a number of seconds, 0 or more";
const seconds = z
  .union([z.number(), z.string().trim().min(1, expectedSeconds).transform(Number)], expectedSeconds)
  .pipe(z.number(expectedSeconds).nonnegative(expectedSeconds));

// YAML writers put a space before the time, and `date +%z` puts no colon in the zone.
const time = z.preprocess(
  (value) =>
    typeof value === "string"
      ? value.replace(/(?<=^[\d-]{10}) /, "T").replace(/(?<=:.*[+-]\d\d)(?=\d\d$)/, ":")
      : value,
  timeSchema,
);

const text = z
  .union([z.string(), z.number(), z.boolean()], "expected text; put quotes around a value that starts with { or [")
  .transform(String)
  .refine((value) => !value.includes("\0"), "cannot hold a NUL character");

/** Checks the names of variables, and makes their values text. */
export const variablesSchema = z.record(
  z.string().regex(/^[^=\0]+$/),
  text.nullish().transform((value) => value ?? ""),
  {
    error: ({ code }) => (code === "invalid_key" ? "not the name of a variable" : "expected a map of NAME: value"),
  },
);

const fieldsSchema = z
  .object({
    command: text.optional(),
    args: z.array(text, 'expected a list, such as ["--flag", "value"]').default([]),
    executor: text.optional(),
    cwd: text.optional(),
    env: variablesSchema.default({}),
    env_allowlist: z.array(text, "expected a list of names").optional(),
    timeout_secs: z.unknown().default(defaultTimeoutSecs),
    budget_secs: seconds.optional(),
    deadline: time.optional(),
    kill_grace_secs: seconds.default(5),
    streaming: z.unknown().default(true),
    // The protocol reads all else as false, but whoever writes "true" or yes does not mean to approve everything.
    permission: z
      .unknown()
      .refine((value) => !/^(true|yes|on|1)$/i.test(String(value)) || value === true, "write true, without quotes")
      .default(false),
    file: z.string().optional(),
    warnings: z.array(z.string()).default([]),
  })
  .refine(({ command, executor }) => command?.trim() || executor, {
    path: ["command"],
    error: "is required, unless there is an executor",
  });

// In YAML, a key with nothing after it is null.
const mapSchema = z
  .record(z.string(), z.unknown(), "expected a map of fields, such as command and args")
  .transform((map) => Object.fromEntries(Object.entries(map).filter(([, value]) => value !== null)));

const documentSchema = mapSchema.pipe(z.looseObject({ agentproc: mapSchema.optional() }));

/** Checks a profile whose fields are at the top or under `agentproc`. Throws `invalid_options`. */
export function parseProfile(document: unknown, file?: string): Profile {
  const subject = nameOf({ file });
  const { agentproc, ...top } = parseOptions(documentSchema, document, subject);
  const known = Object.keys(fieldsSchema.shape);
  const stray = agentproc && known.find((name) => name in top);
  if (stray)
    throw new DroverError(
      "invalid_options",
      `${subject}: "${stray}" is beside "agentproc", where it does nothing. Move it inside.`,
    );
  const unknown = Object.keys(agentproc ?? top).filter((name) => !known.includes(name) && !hubKeys.includes(name));
  const given = { ...(agentproc ?? top), ...(file !== undefined && { file, warnings: [] }) };
  const { timeout_secs, streaming, permission, warnings, ...fields } = parseOptions(fieldsSchema, given, subject);

  const timeout = seconds.safeParse(timeout_secs).data;
  const passedOver = [
    ...unknown.map((name) => `"${name}" is not a field, so it does nothing`),
    timeout === undefined && `"timeout_secs" is not a number of seconds, so it is ${defaultTimeoutSecs}`,
    typeof streaming !== "boolean" && '"streaming" is neither true nor false, so it is on',
    typeof permission !== "boolean" && '"permission" is neither true nor false, so the agent will not ask',
  ];
  return {
    ...fields,
    timeout_secs: timeout ?? defaultTimeoutSecs,
    streaming: streaming !== false,
    permission: permission === true,
    warnings: [...warnings, ...passedOver.flatMap((warning) => (warning ? [`${subject}: ${warning}.`] : []))],
  };
}

/** How a message about a profile begins. */
export function nameOf({ file }: Pick<Profile, "file">): string {
  return file === undefined ? "The profile" : `The profile ${file}`;
}

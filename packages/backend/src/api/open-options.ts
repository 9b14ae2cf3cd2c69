import { realpath, stat } from "node:fs/promises";
import {
  agentSessionIdSchema,
  type AgentSettings,
  agentSettingsSchema,
  DroverError,
  type Limits,
  limitsSchema,
  messageOf,
  type Prices,
  type SessionSettings,
} from "@drover/core";
import { z } from "zod";

/** What `host.open` takes. When a session is opened again, an option that is left out keeps its stored value. */
export interface SessionOptions extends Partial<AgentSettings> {
  /** Your own name for the session. The same id opens the same session again. Default: a new UUID. */
  readonly id?: string;
  /** One of the names in the host's `drivers`. It may be left out if there is only one. */
  readonly driver?: string;
  /** Time limits for every turn, beside the turn's own, and a budget for all turns together. */
  readonly limits?: Limits;
  /** The agent's own id of an existing conversation, for a new session to adopt. */
  readonly resume?: string;
  /**
   * Whether the agent's process stays up between turns, or for how many milliseconds. The next turn resumes a
   * released one. Default: 5 minutes. `false` gives one process per turn.
   */
  readonly keepAlive?: boolean | number;
  /** Which of the host's `tools` the agent gets. Listing one grants it, unless it is marked to ask. */
  readonly tools?: readonly string[];
  /** The drivers on which a turn continues, in this order, when it meets a rate limit or an overload. */
  readonly fallback?: readonly string[];
  /** By driver name. They give `costUsd`, in place of the agent's own estimate. */
  readonly prices?: Readonly<Record<string, Prices>>;
  /** Keeps other exclusive sessions on this machine out of `cwd` while the agent is up. Default: false. */
  readonly exclusive?: boolean;
  /** Keeps the agent's own record in the store, so that another machine can resume it. Default: false. */
  readonly portable?: boolean;
  /** Gives up opening, which then throws the signal's reason. It has no effect afterwards. */
  readonly signal?: AbortSignal;
}

/** How long an idle agent stays up, unless `keepAlive` says otherwise. */
export const defaultKeepAliveMs = 5 * 60_000;

/** Checks a session's or a turn's id. */
export const idSchema = z
  .string()
  .regex(/^[^\p{Cc}\p{Cs}]{1,200}$/u, "expected 1 to 200 characters, none of them a control character")
  .refine((id) => !id.startsWith("drover:"), 'ids that start with "drover:" are reserved');

const price = z.number().nonnegative();

/** Checks `SessionOptions`. */
export const sessionOptionsSchema = agentSettingsSchema.extend({
  id: idSchema.optional(),
  driver: z.string().optional(),
  limits: limitsSchema.default({}),
  resume: agentSessionIdSchema.optional(),
  tools: z.array(z.string()).optional(),
  fallback: z.array(z.string()).optional(),
  prices: z
    .record(
      z.string(),
      z.strictObject({ input: price, output: price, cacheRead: price.optional(), cacheWrite: price.optional() }),
    )
    .optional(),
  exclusive: z.boolean().default(false),
  portable: z.boolean().optional(),
  signal: z.instanceof(AbortSignal).optional(),
  keepAlive: z.union([z.boolean(), z.number().nonnegative()], "expected true, false or milliseconds").default(true),
});

/**
 * The settings that checked options ask for, on top of those that are stored.
 *
 * @param given - What the caller wrote, which tells a default from a choice.
 * @param provide - Runs before the folders are checked. With `elsewhere`, the stored ones need not be on this machine.
 */
export async function settingsFrom(
  checked: z.output<typeof sessionOptionsSchema> & { driver: string },
  given: SessionOptions,
  stored?: SessionSettings,
  provide?: "elsewhere" | ((cwd: string) => Promise<void>),
): Promise<SessionSettings> {
  const { id: _id, resume: _resume, signal: _signal, keepAlive, mcpServers, ...plain } = checked;
  const asked = {
    ...plain,
    mcpServers: Object.keys(mcpServers),
    keepAliveMs: keepAlive === true ? defaultKeepAliveMs : Number(keepAlive),
  };
  const choices: Record<string, unknown> = { ...given, keepAliveMs: given.keepAlive };
  const chosen = Object.entries(asked).filter(([name]) => choices[name] !== undefined);
  // Raising one limit must not lift the others.
  const limits = stored?.limits && { limits: { ...stored.limits, ...asked.limits } };
  const settings: SessionSettings = { ...(stored ?? asked), ...Object.fromEntries(chosen), ...limits };

  if (provide !== "elsewhere") await provide?.(settings.cwd);
  const known = provide === "elsewhere" && stored ? [stored.cwd, ...stored.extraDirs] : [];
  const real = async (path: string, option: string): Promise<string> =>
    known.includes(path) ? path : realDirectory(path, option);
  const cwd = await real(settings.cwd, "cwd");
  const extraDirs = await Promise.all(settings.extraDirs.map((path) => real(path, "extraDirs")));
  // Through JSON, so that it compares equal to what the store gives back.
  return JSON.parse(JSON.stringify({ ...settings, cwd, extraDirs }));
}

async function realDirectory(path: string, option: string): Promise<string> {
  const refuse = (cause: string): never => {
    throw new DroverError("invalid_options", `The folder "${path}", given as ${option}, ${cause}.`);
  };
  const real = await realpath(path).catch((error: NodeJS.ErrnoException) =>
    refuse(error.code === "ENOENT" ? "does not exist" : `cannot be opened: ${messageOf(error)}`),
  );
  return (await stat(real)).isDirectory() ? real : refuse("is a file");
}

import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { DroverError, type Environment } from "@drover/core";
import { z } from "zod";

const text = z.string().optional();
const rules = z.array(z.string()).default([]);

// Only what logs in, picks a provider or a model, or narrows access. Parsing drops the rest.
const userSettingsSchema = z.object({
  env: z.record(z.string(), z.coerce.string()).default({}),
  permissions: z.object({ deny: rules, ask: rules }).prefault({}),
  apiKeyHelper: text,
  awsAuthRefresh: text,
  awsCredentialExport: text,
  gcpAuthRefresh: text,
  proxyAuthHelper: text,
  otelHeadersHelper: text,
  forceLoginMethod: text,
  forceLoginOrgUUID: z.union([z.string(), z.array(z.string())]).optional(),
  model: text,
  modelOverrides: z.record(z.string(), z.string()).optional(),
  effortLevel: text,
  // Without it, Claude Code would delete the user's transcripts after its default 30 days.
  cleanupPeriodDays: z.number().optional(),
});

/** The part of the user's own settings that a session keeps. */
export type UserSettings = z.output<typeof userSettingsSchema>;

/**
 * Reads the user's `settings.json`. Claude Code can only load that file whole, and its allow rules, hooks and sandbox
 * exceptions would widen access, so the driver hands over the harmless part itself.
 */
export async function readUserSettings(configDir: string): Promise<UserSettings> {
  const path = join(configDir, "settings.json");
  const bytes = await readFile(path).catch(() => undefined);
  try {
    return userSettingsSchema.parse(JSON.parse(new TextDecoder().decode(bytes).trim() || "{}"));
  } catch (error) {
    // A syntax error quotes the file, which may hold a key.
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : "It is not JSON.";
    throw new DroverError("invalid_options", `Mend Claude Code's settings in ${path}. ${cause}`);
  }
}

/** Where Claude Code keeps its settings and records, given its environment. */
export function configDirOf(env: Environment, cwd: string): string {
  return resolve(cwd, env.CLAUDE_CONFIG_DIR || join(env.HOME || homedir(), ".claude"));
}

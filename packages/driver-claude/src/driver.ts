import { DroverError, parseOptions, prepareOpen, type ProgramDriver } from "@drover/core";
import { installProgram } from "@drover/process";
import { check } from "./check.ts";
import { connect } from "./connection.ts";
import { environmentFor } from "./environment.ts";
import { type ClaudeOptions, optionsSchema } from "./options.ts";
import { recipe } from "./program.ts";
import { locateRecord } from "./record.ts";
import { warm } from "./spare.ts";
import { configDirOf } from "./user-settings.ts";

/** A driver for the Claude Code that the user has installed. Throws `invalid_options` for a bad option. */
export function claude(options: ClaudeOptions = {}): ProgramDriver {
  const checked = parseOptions(optionsSchema, options, "claude()");
  return {
    id: "claude",
    open: async (given) => connect(checked, prepareOpen("claude", given)),
    async fork(given) {
      const { forkPoint, ...settings } = { ...given };
      const opening = prepareOpen("claude", settings);
      if (opening.resume !== undefined) return connect(checked, opening, { forkPoint });
      throw new DroverError("invalid_options", 'claude.fork(): "resume" must name the conversation to copy.');
    },
    warm: async (given) => warm(checked, prepareOpen("claude", given)),
    meters: () => ["tokens", "cost"],
    record: (sessionId, cwd) => locateRecord(configDirOf(environmentFor(checked), cwd), sessionId.toLowerCase()),
    check: () => check(checked),
    install: (given) => installProgram(recipe, checked, given),
  };
}

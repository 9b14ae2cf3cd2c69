import { DroverError, parseOptions, prepareOpen, type ProgramDriver } from "@drover/core";
import { installProgram } from "@drover/process";
import { check } from "./check.ts";
import { connect } from "./connection.ts";
import { type ClaudeOptions, optionsSchema } from "./options.ts";
import { recipe } from "./program.ts";

/** A driver for the Claude Code that the user has installed. Throws `invalid_options` for a bad option. */
export function claude(options: ClaudeOptions = {}): ProgramDriver {
  const checked = parseOptions(optionsSchema, options, "claude()");
  return {
    id: "claude",
    open: async (given) => connect(checked, prepareOpen("claude", given)),
    async fork(given) {
      const opening = prepareOpen("claude", given);
      if (opening.resume !== undefined) return connect(checked, opening, true);
      throw new DroverError("invalid_options", 'claude.fork(): "resume" must name the conversation to copy.');
    },
    meters: () => ["tokens", "cost"],
    check: () => check(checked),
    install: (given) => installProgram(recipe, checked, given),
  };
}

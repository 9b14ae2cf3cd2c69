import { type Driver, parseOptions, prepareOpen } from "@drover/core";
import { connect } from "./connection.ts";
import { type ClaudeOptions, optionsSchema } from "./options.ts";

/** A driver for the Claude Code that the user has installed. Throws `invalid_options` for a bad option. */
export function claude(options: ClaudeOptions = {}): Driver {
  const checked = parseOptions(optionsSchema, options, "claude()");
  return { id: "claude", open: async (given) => connect(checked, prepareOpen("claude", given)) };
}

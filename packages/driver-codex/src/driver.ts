import { type Driver, parseOptions, prepareOpen } from "@drover/core";
import { connect } from "./connection.ts";
import { type CodexOptions, optionsSchema } from "./options.ts";

/** A driver for the installed Codex. Each session gets a `codex app-server` of its own. */
export function codex(options: CodexOptions = {}): Driver {
  const checked = parseOptions(optionsSchema, options, "codex()");
  return {
    id: "codex",
    open: async (settings) => connect(checked, prepareOpen("codex", settings)),
  };
}

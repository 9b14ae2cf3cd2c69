import { DroverError, parseOptions, prepareOpen, type ProgramDriver } from "@drover/core";
import { installProgram } from "@drover/process";
import { check } from "./check.ts";
import { connect } from "./connection.ts";
import { recipe } from "./launch.ts";
import { type CodexOptions, optionsSchema } from "./options.ts";
import { locateRecord } from "./record.ts";
import { checkSandboxOnce } from "./sandbox.ts";

/** A driver for the installed Codex. Each session gets a `codex app-server` of its own. */
export function codex(options: CodexOptions = {}): ProgramDriver {
  const checked = parseOptions(optionsSchema, options, "codex()");
  const checkSandbox = checkSandboxOnce();
  return {
    id: "codex",
    open: async (settings) => connect(checked, prepareOpen("codex", settings), checkSandbox),
    async fork(given) {
      const opening = prepareOpen("codex", given);
      if (opening.resume !== undefined) return connect(checked, opening, checkSandbox, true);
      throw new DroverError("invalid_options", 'codex.fork(): "resume" must name the conversation to copy.');
    },
    meters: () => ["tokens"],
    record: (threadId, cwd) => locateRecord(checked, threadId, cwd),
    check: () => check(checked),
    install: (given) => installProgram(recipe, checked, given),
  };
}

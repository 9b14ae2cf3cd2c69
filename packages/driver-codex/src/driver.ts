import {
  type Connection,
  DroverError,
  type Opening,
  parseOptions,
  prepareOpen,
  type ProgramDriver,
} from "@drover/core";
import { installProgram } from "@drover/process";
import { check } from "./check.ts";
import { connect } from "./connection.ts";
import { isPortable } from "./late-session.ts";
import { recipe } from "./launch.ts";
import { type CodexOptions, optionsSchema } from "./options.ts";
import { locateRecord } from "./record.ts";
import { checkSandboxOnce } from "./sandbox.ts";
import { type ServerSource, startServer } from "./server.ts";
import { ServerPool } from "./shared/pool.ts";
import { startSpare } from "./spare.ts";

/** A driver for the installed Codex. Each session gets a `codex app-server` of its own, unless `share` is set. */
export function codex(options: CodexOptions = {}): ProgramDriver {
  const checked = parseOptions(optionsSchema, options, "codex()");
  const checkSandbox = checkSandboxOnce();
  const pool = checked.share ? new ServerPool(checked) : undefined;
  const usual: ServerSource = (opening, listener) =>
    pool ? pool.join(opening, listener) : startServer(checked, opening, listener);
  const open = (source: ServerSource, opening: Opening, isFork?: boolean): Promise<Connection> =>
    connect(source, checked, opening, checkSandbox, isFork);
  return {
    id: "codex",
    open: async (settings) => open(usual, prepareOpen("codex", settings)),
    async fork(given) {
      const opening = prepareOpen("codex", given);
      if (opening.resume !== undefined) return open(usual, opening, true);
      throw new DroverError("invalid_options", 'codex.fork(): "resume" must name the conversation to copy.');
    },
    ...(isPortable(checked) && {
      warm: async (given) => startSpare(checked, given, { source: usual, checkSandbox, open }),
    }),
    meters: () => ["tokens"],
    record: (threadId, cwd) => locateRecord(checked, threadId, cwd),
    check: () => check(checked),
    install: (given) => installProgram(recipe, checked, given),
  };
}

import { type Driver, parseOptions } from "@drover/core";
import { check } from "./check.ts";
import { driverFor } from "./driver.ts";
import { localAgent } from "./launch.ts";
import { type AcpOptions, commandOptionsSchema, transportOptionsSchema } from "./options.ts";
import { connectStreams } from "./streams.ts";

/**
 * A driver for any ACP agent: a program that Drover starts, or whatever is behind a pair of streams. Drover has not
 * verified that it asks before it acts, so access below `full` is `unsupported` without `asksFirst: true`.
 */
export function acp(options: AcpOptions): Driver {
  if (options instanceof Object && "transport" in options) {
    const checked = parseOptions(transportOptionsSchema, options, "acp()");
    return driverFor({
      profile: { id: "acp", name: "The ACP agent" },
      options: checked,
      locate: async (path) => path,
      start: async (opening, inbox) => ({
        channel: await connectStreams(checked, opening, inbox),
        setup: {},
        instructions: opening.instructions,
      }),
    });
  }
  const { command, args = [], ...checked } = parseOptions(commandOptionsSchema, options, "acp()");
  const program = { id: "acp", name: `The ACP agent "${command}"`, command, args, variables: [] };
  // An unknown program may take `--version` for anything, so only its handshake is asked.
  return { ...driverFor(localAgent(program, checked)), check: () => check(program, checked, null) };
}

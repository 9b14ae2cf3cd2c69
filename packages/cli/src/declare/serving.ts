import type { Command } from "commander";
import { agentNames } from "../agents.ts";
import { toPort } from "../flags.ts";
import { accessOption, type Finish, storeOption } from "./options.ts";

/** Declares `serve` and `acp`. */
export function declareServing(program: Command, finish: Finish): void {
  program
    .command("serve")
    .description("serve sessions and a console over HTTP, on loopback")
    .option("--port <number>", "the port, or 0 for a free one", toPort, 4870)
    .option("--config <file>", "a JSON file with the drivers, the roots and the highest access")
    .addOption(storeOption())
    .action(async (flags) => {
      finish(await (await import("../commands/serve.ts")).serveCommand(flags));
    });

  program
    .command("acp")
    .description("be an ACP agent on stdio, for an editor")
    .argument("<agent>", agentNames.join(", "))
    .addOption(accessOption())
    .option("--fallback <name...>", "the agents on which a turn goes on after a rate limit or an overload")
    .option("--model <name>", "the model, in the agent's own words")
    .addOption(storeOption())
    .action(async (agent, flags) => {
      finish(await (await import("../commands/acp.ts")).acpCommand(agent, flags));
    });
}

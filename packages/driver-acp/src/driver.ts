import { resolve } from "node:path";
import { type Connection, type Driver, DroverError, type OpenOptions, prepareOpen } from "@drover/core";
import { requireAccess } from "./access.ts";
import type { Agent } from "./agent.ts";
import { connect } from "./connection.ts";
import { serveTools } from "./host-tools.ts";

/** The part of a driver that is the same however its agent is reached. */
export function driverFor(agent: Agent): Driver {
  const { id, forks = true, meters = [] } = agent.profile;

  async function open(options: OpenOptions | undefined, isFork: boolean): Promise<Connection> {
    const asked = prepareOpen(id, options);
    if (isFork && asked.resume === undefined) {
      throw new DroverError("invalid_options", `${id}.fork(): "resume" must name the conversation to copy.`);
    }
    requireAccess(agent, asked.access);
    const cwd = await agent.locate(resolve(asked.cwd));
    const extraDirs = await Promise.all(asked.extraDirs.map((folder) => agent.locate(resolve(asked.cwd, folder))));
    const opening = { ...asked, cwd, extraDirs, model: asked.model ?? agent.options.model };
    return connect(agent, await serveTools(agent.profile, opening), isFork);
  }

  return {
    id,
    open: (options) => open(options, false),
    meters: () => meters,
    ...(forks && { fork: (options) => open(options, true) }),
  };
}

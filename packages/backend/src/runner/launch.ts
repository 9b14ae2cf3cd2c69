import { type AgentSettings, type Driver, DroverError, type OpenOptions } from "@drover/core";
import type { SessionState } from "../machine/state.ts";

/** The options of `open` that stay in memory, because they may hold credentials. */
export interface Unstored {
  readonly mcpServers?: AgentSettings["mcpServers"];
}

/** How to start a session's agent: with the stored settings every time, resuming only what the agent confirmed. */
export function launchFor(
  drivers: Readonly<Record<string, Driver>>,
  session: { readonly state: SessionState; readonly unstored?: Unstored },
): { driver: Driver; options: OpenOptions } {
  const { id, settings, agent } = session.state;
  const { mcpServers = {} } = session.unstored ?? {};
  const { driver, limits: _limits, keepAliveMs: _keepAliveMs, mcpServers: names, ...forAgent } = settings;
  const missing = names.filter((name) => !Object.hasOwn(mcpServers, name));
  if (missing.length > 0) {
    throw new DroverError(
      "resume_failed",
      `Session "${id}" uses MCP servers, whose definitions are never stored: ${missing.join(", ")}. ` +
        "Pass them again, with host.open({ id, mcpServers }).",
    );
  }
  return {
    driver: driverNamed(drivers, driver),
    options: { ...forAgent, mcpServers, ...(agent?.resumable && { resume: agent.id }) },
  };
}

/** Looks a driver up, or throws an error that lists the choices. */
export function driverNamed(drivers: Readonly<Record<string, Driver>>, name: string): Driver {
  const driver = Object.hasOwn(drivers, name) ? drivers[name] : undefined;
  if (driver) return driver;
  throw new DroverError(
    "invalid_options",
    `This host has no driver "${name}". It has: ${Object.keys(drivers).join(", ")}.`,
  );
}

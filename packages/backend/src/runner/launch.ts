import {
  type AgentSettings,
  type Connection,
  type Driver,
  DroverError,
  type OpenOptions,
  type StoreConnection,
} from "@drover/core";
import { sweep, takeMachineLock } from "@drover/process";
import type { SessionState } from "../machine/state.ts";

/** The options of `open` that stay in memory, because they may hold credentials. */
export interface Unstored {
  readonly mcpServers?: AgentSettings["mcpServers"];
  /** A driver made for this one session. */
  readonly driver?: Driver;
}

/** Starts a session's agent. */
export type Launch = (options: Pick<OpenOptions, "signal" | "listener">) => Promise<Launched>;

/** A running agent, and what must be undone once it has gone. */
export interface Launched {
  readonly connection: Connection;
  readonly cleanUp?: () => Promise<void>;
}

/**
 * How to start a session's agent: with the stored settings every time, resuming only what the agent confirmed. Throws
 * if this host lacks something that it takes.
 */
export function planLaunch(
  drivers: Readonly<Record<string, Driver>>,
  owner: string,
  session: { readonly state: SessionState; readonly unstored?: Unstored },
): Launch {
  const { id, settings, agent } = session.state;
  const { cwd, access, extraDirs, trustProject, model, effort, instructions, raw, strict } = settings;
  const { mcpServers = {}, driver = driverNamed(drivers, settings.driver) } = session.unstored ?? {};
  const missing = settings.mcpServers.filter((name) => !Object.hasOwn(mcpServers, name));
  if (missing.length > 0) {
    throw new DroverError(
      "resume_failed",
      `Session "${id}" uses MCP servers, whose definitions are never stored: ${missing.join(", ")}. ` +
        "Pass them again, with host.open({ id, mcpServers }).",
    );
  }

  const original = agent?.resumable ? undefined : settings.forkedFrom?.agentSessionId;
  if (original !== undefined && !driver.fork) {
    throw new DroverError("unsupported", `The driver "${settings.driver}" cannot fork a conversation.`);
  }
  const start = async (more: OpenOptions): Promise<Connection> => {
    const options = {
      cwd,
      access,
      extraDirs,
      trustProject,
      model,
      effort,
      instructions,
      raw,
      strict,
      mcpServers,
      ...more,
    };
    if (agent?.resumable) return driver.open({ ...options, resume: agent.id });
    // An agent can write its record as it is being stopped, when no host is left to hear of it. So ask.
    if (agent?.wasPrompted) {
      try {
        return await driver.open({ ...options, resume: agent.id });
      } catch (error) {
        if (!(error instanceof DroverError) || !["resume_failed", "unsupported"].includes(error.code)) throw error;
        const message = "The agent has no record of the first turn, which was cut off. The conversation starts again.";
        more.listener?.emit?.({ type: "notice", level: "warning", message });
      }
    }
    return original === undefined ? driver.open(options) : driver.fork!({ ...options, resume: original });
  };
  return async (more) =>
    settings.exclusive
      ? holdingWorkspace(cwd, (workspace) => start({ ...more, owner: [owner, workspace] }))
      : { connection: await start({ ...more, owner }) };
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

/** Ends what a dead host and its dead watchdog left of `owner`'s. Only the holder of that owner's lock may call it. */
export async function clearLeftovers(owner: string): Promise<void> {
  const { survivors } = await sweep(owner);
  if (survivors.length === 0) return;
  throw new DroverError(
    "session_busy",
    `An earlier host left processes that cannot be ended: ${survivors.join(", ")}.`,
  );
}

/** Marks a session's processes, whichever host starts them. */
export function ownerOf(store: StoreConnection, sessionId: string): string {
  return `${store.id}:${sessionId}`;
}

async function holdingWorkspace(cwd: string, start: (owner: string) => Promise<Connection>): Promise<Launched> {
  const owner = `workspace:${cwd}`;
  const unlock = await takeMachineLock(owner);
  if (!unlock)
    throw new DroverError("session_busy", `Another exclusive session is live in ${cwd}. Wait until it closes.`);
  try {
    await clearLeftovers(owner);
    return { connection: await start(owner), cleanUp: unlock };
  } catch (error) {
    await unlock();
    throw error;
  }
}

import {
  type AgentSettings,
  type Connection,
  type Driver,
  DroverError,
  type Limits,
  type OpenOptions,
  type StoreConnection,
  toFailure,
} from "@drover/core";
import { sweep, takeMachineLock } from "@drover/process";
import type { HostConfig } from "../api/host-options.ts";
import { bindTools, requireTools, type ToolCaller } from "../features/host-tools.ts";
import { requireMeters } from "../features/meters.ts";
import { type RecordCarrier, requirePortable } from "../features/portable.ts";
import { prepareWorkspace } from "../features/prepare.ts";
import { driverOf, forkPointOf, type SessionState } from "../machine/state.ts";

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
  readonly cleanUp: () => Promise<unknown>;
}

/** A session, with what its agent needs beside the stored state. */
export interface Launchable {
  readonly state: SessionState;
  readonly unstored?: Unstored;
  /** Marks its processes. */
  readonly owner: string;
  readonly caller: ToolCaller;
  readonly carrier?: RecordCarrier;
  /** Set if the `prepare` hook has already run for this start. */
  readonly isPrepared?: boolean;
  /** Sees that a spare's id is stored before the agent is prompted. It never rejects. Without it, no spare is taken. */
  readonly noteSpare?: (spareId: string) => unknown;
}

/**
 * How to start a session's agent: with the stored settings every time, resuming only what the agent confirmed. Throws
 * if this host lacks something that it takes, or cannot hold a turn to `limits`.
 */
export function planLaunch(config: HostConfig, session: Launchable, limits?: Limits): Launch {
  const { state, owner, caller, noteSpare } = session;
  const { id, settings, agent, handedTo } = state;
  const { cwd, access, extraDirs, trustProject, instructions, raw, strict, fallback = [] } = settings;
  const name = driverOf(state);
  // They are in one agent's own words.
  const { model, effort } = name === settings.driver ? settings : { model: undefined, effort: undefined };
  const { mcpServers = {}, driver = driverNamed(config.drivers, name) } = session.unstored ?? {};
  requireTools(config, state);
  requireMeters(name, driver, settings, limits);
  requirePortable(name, driver, settings);
  for (const other of fallback.length > 0 ? [settings.driver, ...fallback] : []) {
    requireMeters(other, driverNamed(config.drivers, other), settings, limits);
    requirePortable(other, driverNamed(config.drivers, other), settings);
  }
  const missing = settings.mcpServers.filter((server) => !Object.hasOwn(mcpServers, server));
  if (missing.length > 0) {
    throw new DroverError(
      "resume_failed",
      `Session "${id}" uses MCP servers, whose definitions are never stored: ${missing.join(", ")}. ` +
        "Pass them again, with host.open({ id, mcpServers }).",
    );
  }

  const original = agent?.resumable || handedTo ? undefined : settings.forkedFrom?.agentSessionId;
  if (original !== undefined && !driver.fork) {
    throw new DroverError("unsupported", `The driver "${name}" cannot fork a conversation.`);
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
      failFast: fallback.length > 0,
      ...more,
    };
    if ((await session.carrier?.restore(state, driver)) === "lost") {
      const message = "The agent's record was never saved, and is not on this machine. The conversation starts again.";
      more.listener?.emit?.({ type: "notice", level: "warning", message });
      return driver.open(options);
    }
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
    if (original !== undefined) return driver.fork!({ ...options, resume: original, ...forkPointOf(state) });
    // A spare lacks the workspace's mark, by which the next exclusive session clears what this one left.
    const taken = noteSpare && !settings.exclusive ? config.spares.take(driver, options) : undefined;
    if (taken) await noteSpare?.(taken.id);
    return (taken?.spare ?? driver).open(options);
  };
  return async (more) => {
    const { tools, close } = bindTools(config, state, caller);
    let unlock: (() => Promise<void>) | undefined;
    const cleanUp = (): Promise<unknown> => Promise.all([close(), unlock?.()]);
    try {
      const workspace = settings.exclusive ? [`workspace:${cwd}`] : [];
      if (workspace[0]) unlock = await holdWorkspace(workspace[0], cwd);
      if (!session.isPrepared) await prepareWorkspace(config, id, cwd, more.signal);
      return { connection: await start({ ...more, tools, owner: [owner, ...workspace] }), cleanUp };
    } catch (error) {
      await cleanUp();
      throw error;
    }
  };
}

/** Shows that each fallback can take the session on, by starting its agent and stopping it again. */
export async function tryFallbacks(config: HostConfig, session: Launchable, signal?: AbortSignal): Promise<void> {
  const { state } = session;
  for (const handedTo of state.settings.fallback ?? []) {
    const trial = { ...state, handedTo, agent: undefined, settings: { ...state.settings, exclusive: false } };
    try {
      const { connection, cleanUp } = await planLaunch(config, {
        ...session,
        state: trial,
        carrier: undefined,
        noteSpare: undefined,
      })({
        signal,
      });
      await connection.close().finally(cleanUp);
    } catch (error) {
      signal?.throwIfAborted();
      const { code, message } = toFailure(error, "agent_exited");
      throw new DroverError(code, `The fallback "${handedTo}" cannot take this session: ${message}`);
    }
  }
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

/** The name of the host's one driver, for a `call` that names none. */
export function onlyDriver(drivers: object, call: string): string {
  const [only, ...others] = Object.keys(drivers);
  if (only !== undefined && others.length === 0) return only;
  throw new DroverError(
    "invalid_options",
    `${call} needs a driver. This host has: ${Object.keys(drivers).join(", ")}.`,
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

/** Marks a spare's processes. It names the store, so that a copy of a live session in another store cannot end them. */
export function ownerOfSpare(store: StoreConnection, spareId: string): string {
  return ownerOf(store, `drover:spare:${spareId}`);
}

async function holdWorkspace(owner: string, cwd: string): Promise<() => Promise<void>> {
  const unlock = await takeMachineLock(owner);
  if (!unlock)
    throw new DroverError("session_busy", `Another exclusive session is live in ${cwd}. Wait until it closes.`);
  try {
    await clearLeftovers(owner);
    return unlock;
  } catch (error) {
    await unlock();
    throw error;
  }
}

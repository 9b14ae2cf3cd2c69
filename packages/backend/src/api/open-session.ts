import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { deferred, DroverError, onAbort, parseOptions, type SessionSettings } from "@drover/core";
import { prepareWorkspace } from "../features/prepare.ts";
import { driverOf, forkPointOf, type SessionState, unborn } from "../machine/state.ts";
import { driverNamed, onlyDriver, planLaunch, tryFallbacks, type Unstored } from "../runner/launch.ts";
import type { Runner } from "../runner/runner.ts";
import type { HostParts } from "./host-parts.ts";
import { type SessionOptions, sessionOptionsSchema, settingsFrom } from "./open-options.ts";

/** What a new session starts from, in place of the defaults. */
export interface Origin {
  readonly settings?: SessionSettings;
  readonly unstored?: Unstored;
}

/** Creates a session or opens it again, and resolves with its id once its agent is ready. */
export async function openSession(host: HostParts, given: SessionOptions, origin: Origin = {}): Promise<string> {
  const { config, ownership, reader } = host;
  const checked = parseOptions(sessionOptionsSchema, given, "open()");
  const { id = randomUUID(), resume, signal } = checked;
  if (id.startsWith("process:") && !origin.unstored?.driver) {
    throw new DroverError("invalid_options", 'Ids that start with "process:" are kept for managed processes.');
  }
  if (checked.driver !== undefined && !origin.unstored?.driver) driverNamed(config.drivers, checked.driver);

  for (const name of Object.keys(checked.prices ?? {})) driverNamed(config.drivers, name);

  let prepared: Promise<void> | undefined;
  const provide = (cwd: string): Promise<void> => (prepared ??= prepareWorkspace(config, id, cwd, signal));
  const settingsOver = async (state?: SessionState, isInUse = false): Promise<SessionSettings> => {
    const base = state?.seq ? state.settings : origin.settings;
    const driver = checked.driver ?? base?.driver ?? onlyDriver(config.drivers, "open()");
    // A request that names another folder than the stored one must not have it provided.
    const workspace = state?.seq ? () => provide(state.settings.cwd) : provide;
    const settings = await settingsFrom({ ...checked, driver }, given, base, isInUse ? "elsewhere" : workspace);
    if (state?.seq) refuseConflict(state, { ...settings, forkedFrom: origin.settings?.forkedFrom }, resume);
    return settings;
  };
  const busy = (): DroverError =>
    new DroverError("session_busy", `Session "${id}" cannot change its settings while it is in use.`);

  let isHere = false;
  const here = async (runner: Runner): Promise<true> => {
    signal?.throwIfAborted();
    isHere = true;
    const settings = await settingsOver(runner.state, runner.isAtWork);
    const before = runner.state;
    const inherited = runner.unstored ?? origin.unstored;
    const unstored = given.mcpServers ? { ...inherited, mcpServers: checked.mcpServers } : inherited;
    const changed = !isDeepStrictEqual([settings, unstored], [before.settings, runner.unstored]);
    if (before.phase === "running") {
      if (changed) throw busy();
      return true;
    }
    if (changed) await runner.link.release();
    const adopted = before.seq === 0 && resume !== undefined && { agent: { id: resume, resumable: true } };
    const session = {
      ...runner.launchable({ ...before, settings, ...adopted }, unstored),
      isPrepared: prepared !== undefined,
    };
    planLaunch(config, session);
    if (changed || before.seq === 0) await tryFallbacks(config, session, signal);
    await runner.open(session, signal);
    if (unstored?.mcpServers) ownership.unstored.set(id, unstored);
    return true;
  };

  const birth = { state: async () => unborn(id, await settingsOver()), isFresh: checked.id === undefined };
  const givenUp = deferred<never>();
  // Once `here` runs, it hears the signal itself, and first waits for the agent to go.
  const unlisten = onAbort(signal, () => isHere || givenUp.reject(signal?.reason));
  const reached = ownership.reach(id, here, { name: "ping", args: {} }, birth);
  if (await Promise.race([reached, givenUp.promise]).finally(unlisten)) return id;

  // Another host has the agent up, and takes this handle's commands.
  const theirs = await reader.state(id);
  if (!isDeepStrictEqual(await settingsOver(theirs, true), theirs.settings)) throw busy();
  if (given.mcpServers) ownership.unstored.set(id, { mcpServers: checked.mcpServers });
  return id;
}

/** Opens a new session on a copy of another's conversation. */
export async function forkSession(host: HostParts, sessionId: string, given: SessionOptions): Promise<string> {
  const state = await host.reader.current(sessionId);
  const { agent, seq, phase, handedTo } = state;
  if (state.settings.portable || given.portable) {
    throw new DroverError("unsupported", "A portable session cannot be forked, and a fork cannot be portable.");
  }
  const isOwn = driverOf(state) === state.settings.driver;
  const settings = isOwn
    ? state.settings
    : { ...state.settings, driver: driverOf(state), model: undefined, effort: undefined };
  if (handedTo && !agent?.resumable) {
    throw new DroverError(
      "session_busy",
      `Session "${sessionId}" cannot be forked between a handoff and its next turn.`,
    );
  }
  if (phase === "running")
    throw new DroverError("session_busy", `Session "${sessionId}" cannot be forked during a turn.`);
  if (given.resume !== undefined || (given.driver ?? settings.driver) !== settings.driver) {
    throw new DroverError("invalid_options", "fork() cannot change the driver, or adopt another conversation.");
  }
  const agentSessionId = agent?.resumable ? agent.id : settings.forkedFrom?.agentSessionId;
  const unstored = host.ownership.unstored.get(sessionId);
  return openSession(host, given, {
    settings: { ...settings, forkedFrom: { sessionId, seq, agentSessionId, ...forkPointOf(state) } },
    unstored,
  });
}

/** An id that is reused by mistake must not put a caller in another workspace, or under other access, than it named. */
function refuseConflict(stored: SessionState, asked: SessionSettings, resume?: string): void {
  const original = stored.settings.forkedFrom?.sessionId;
  const pairs = [
    ["driver", stored.settings.driver, asked.driver],
    ["cwd", stored.settings.cwd, asked.cwd],
    ["access", stored.settings.access, asked.access],
    ["portable setting", String(stored.settings.portable ?? false), String(asked.portable ?? false)],
    ["agent session", stored.agent?.id, resume ?? stored.agent?.id],
    ["original", original, asked.forkedFrom?.sessionId ?? original],
  ];
  for (const [name, was = "none", now = "none"] of pairs) {
    if (was === now) continue;
    const remedy = "Leave the option out, or use another id.";
    throw new DroverError(
      "invalid_options",
      `Session "${stored.id}" has the ${name} "${was}", not "${now}". ${remedy}`,
    );
  }
}

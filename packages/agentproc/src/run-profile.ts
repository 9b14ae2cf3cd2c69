import { run } from "@drover/backend";
import { type Connection, type Driver, type Limits, onAbort, parseOptions, toFailure } from "@drover/core";
import { chooseAgent, refusalOf } from "./agent.ts";
import { launchOf } from "./launch.ts";
import { loadProfile } from "./load-profile.ts";
import { Observer } from "./observer.ts";
import { optionsSchema, type ProfileOptions } from "./options.ts";
import { parseProfile, type Profile } from "./profile.ts";
import { type Ending, type ProfileResult, resultOf } from "./result.ts";

/**
 * Runs one turn of an AgentProc profile, and resolves once the agent's processes are gone. An invalid profile or option
 * throws `invalid_options` before anything starts. A refusal, and a turn that fails or cannot start, is a result.
 *
 * @param source - The path of a YAML file, what such a file holds, or what `loadProfile` gave.
 */
export async function runProfile(source: string | object, options: ProfileOptions): Promise<ProfileResult> {
  const [startedAt, start] = [new Date().toISOString(), performance.now()];
  parseOptions(optionsSchema, options, "runProfile()");
  const profile = typeof source === "string" ? await loadProfile(source) : parseProfile(source);
  const launch = launchOf(profile, options, process.env);
  const observer = new Observer(options, options.streaming ?? profile.streaming);
  const agent = chooseAgent(profile, launch, options, observer);
  for (const warning of profile.warnings) observer.warn(warning);
  for (const name of launch.blocked) observer.warn(`env_allowlist blocked \${${name}}, so it is empty.`);

  const signal = AbortSignal.any([observer.broken, ...(options.signal ? [options.signal] : [])]);
  const limits = limitsOf(profile, options);
  let stopped = false;
  function noteStop(): void {
    stopped = true;
    if (!signal.aborted) observer.journal?.({ decision: "timeout", budget_secs: allowedSecs(limits, startedAt) });
  }

  async function turn(): Promise<Ending> {
    const refusal = refusalOf(profile, agent, process.env);
    if (refusal !== undefined) return { status: "failed", error: { code: "unsupported", message: refusal }, text: "" };
    const driver = await agent.driver();
    const watched = watch(driver, () => {
      noteStop();
      observer.journal?.({ decision: "sigterm_process_group" });
    });
    return run(agent.kind === "native" ? driver : watched, agent.input, {
      ...agent.runOptions,
      cwd: launch.cwd,
      access: profile.permission ? "read-only" : "full",
      // A repository's hooks and allow rules would act without asking.
      trustProject: !profile.permission,
      exclusive: options.runLock,
      limits,
      signal,
    });
  }

  const ending = await turn().catch((error: unknown): Ending => ({
    status: "failed",
    error: toFailure(error, "agent_exited"),
    text: "",
  }));
  const result = resultOf(ending, observer.seen, agent.kind);
  if (result.timedOut && !stopped) noteStop();
  if (agent.kind !== "command" && result.exitCode === 0) {
    observer.journal?.({
      kind: "result",
      line: JSON.stringify({ type: "result", text: observer.seen.report?.result ?? ending.text }),
    });
  }
  if (result.error !== "") observer.fail(result.error);
  observer.broken.throwIfAborted();
  return { ...result, startedAt, durationSecs: (performance.now() - start) / 1000 };
}

function limitsOf(
  { timeout_secs, budget_secs, deadline }: Profile,
  { timeoutSecs = timeout_secs }: ProfileOptions,
): Limits {
  const secs = Math.min(timeoutSecs || Infinity, budget_secs || Infinity);
  return { timeoutMs: Number.isFinite(secs * 1000) ? secs * 1000 : undefined, deadline };
}

/** How long the earliest limit gave the turn. */
function allowedSecs({ timeoutMs = Infinity, deadline }: Limits, startedAt: string): number {
  const untilDeadline = deadline === undefined ? Infinity : new Date(deadline).getTime() - Date.parse(startedAt);
  return Math.max(0, Math.min(timeoutMs, untilDeadline)) / 1000;
}

/**
 * For a driver that reports through hooks. It calls `onStop` when the backend stops the turn, and keeps the agent's
 * output from the backend, which would only copy it into a log that nobody reads.
 */
function watch(driver: Driver, onStop: () => void): Driver {
  const watching = (connection: Connection): Connection => ({
    closed: connection.closed,
    close: () => connection.close(),
    async prompt(input, turn) {
      const unlisten = onAbort(turn?.signal, onStop);
      const outcome = await connection.prompt(input, { ...turn, emit: () => {} }).finally(unlisten);
      return outcome.status === "completed" ? { ...outcome, text: "" } : outcome;
    },
  });
  return { id: driver.id, open: async (options) => watching(await driver.open(options)) };
}

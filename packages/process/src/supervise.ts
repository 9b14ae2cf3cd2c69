import { randomUUID } from "node:crypto";
import type { Writable } from "node:stream";
import { deferred, DroverError, onAbort, toFailure, within } from "@drover/core";
import { type LaunchSpec, prepareCommand } from "./launch/prepare.ts";
import { type Child, loadSpawn } from "./launch/spawn.ts";
import { readPipe, type Sink } from "./output/read-pipe.ts";
import { findSecrets, redact } from "./output/secrets.ts";
import { keepTail } from "./output/tail.ts";
import { requireSupportedPlatform } from "./platform.ts";
import { clearTree, defaultKillGraceMs } from "./tree/clear.ts";
import { identify } from "./tree/process-table.ts";
import { ownerTag, tagEnvironment } from "./tree/tags.ts";
import { trackTree } from "./tree/track.ts";
import { type Guard, guard, hostTag } from "./tree/watchdog.ts";

/** What `supervise` takes. */
export interface SuperviseSpec extends LaunchSpec {
  /** Marks the processes, so that `sweep` can find them from any host. */
  readonly owner?: string | readonly string[];
  /** The time between SIGTERM and SIGKILL. Default: 2 s. */
  readonly killGraceMs?: number;
  /** How much of the end of stderr is kept. Default: 8 KiB. */
  readonly stderrBytes?: number;
  /** More values to redact, beyond the credentials in `env`. */
  readonly secrets?: readonly string[];
  /** Gives up starting, with the signal's reason. It has no effect once the child runs. */
  readonly signal?: AbortSignal;
  /** Takes stdout, which is otherwise discarded. It is first called after `supervise` has resolved. */
  readonly onStdout?: Sink;
  /** Takes stderr as it was written, secrets included. */
  readonly onStderr?: Sink;
}

/** How a supervised child ended. */
export interface Exit {
  /** The exit status, or null if a signal ended the child. */
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
  /** True if we had to signal the child, and false if it left by itself. */
  readonly terminated: boolean;
  /** The end of stderr, redacted. */
  readonly stderr: string;
  /** False if a process outlived SIGKILL, or the process table could not be read. */
  readonly cleared: boolean;
}

/** A running child, and all that it starts. */
export interface Supervised {
  readonly pid: number;
  /** Writing to it after the child has gone does no harm. */
  readonly stdin: Writable;
  /** Resolves after the last of stdout was delivered. A child can close its stdout and live on. */
  readonly stdoutEnded: Promise<void>;
  /** Resolves once the child has ended, its descendants are gone and its output is delivered. Never rejects. */
  readonly exited: Promise<Exit>;
  /** Ends stdin and gives the child a moment to leave by itself, then does what `terminate` does. */
  stop(): Promise<Exit>;
  /** Sends the whole tree SIGTERM and, after the grace period, SIGKILL. */
  terminate(): Promise<Exit>;
  /** Removes the values of credential variables and `secrets`. */
  redact(text: string): string;
}

/** How long a child has to leave after the end of its input, unless its grace period is shorter. */
const leaveMs = 1000;

/**
 * Starts any executable so that neither it nor a descendant outlives `stop()`, the child's own exit or the host.
 * Rejects with a `DroverError` that names the cause, and then nothing is running.
 */
export async function supervise(spec: SuperviseSpec): Promise<Supervised> {
  requireSupportedPlatform();
  spec.signal?.throwIfAborted();
  const tag = randomUUID();
  const tags = tagEnvironment([hostTag, tag, ...[spec.owner ?? []].flat().map(ownerTag)]);
  const given = findSecrets(spec.env, spec.secrets);

  const aborted = deferred<never>();
  const stopListening = onAbort(spec.signal, () => aborted.reject(spec.signal?.reason));
  const prepared = prepareCommand(spec, tags).catch((error: unknown) => {
    const { code, message } = toFailure(error, "invalid_options");
    throw new DroverError(code, redact(message, given));
  });
  const ready = Promise.all([prepared, loadSpawn()]);
  const [command, spawn] = await Promise.race([ready, aborted.promise]).finally(stopListening);

  const guarded = await guard(spawn);
  let child: Child | undefined;
  try {
    child = await spawn(command);
    return attend(child, tag, guarded, { ...spec, secrets: [...new Set([...given, ...findSecrets(command.env)])] });
  } catch (error) {
    child?.kill();
    await guarded.release();
    throw error;
  }
}

function attend(child: Child, tag: string, guarded: Guard, spec: SuperviseSpec): Supervised {
  const { killGraceMs = defaultKillGraceMs, stderrBytes = 8 * 1024, secrets = [], onStdout = () => {} } = spec;
  const root = identify(child.pid);
  guarded.watch(root);
  const tree = trackTree(tag, [root], root.start);
  const tail = keepTail(stderrBytes, secrets);
  const stdout = readPipe(child.stdout, onStdout);
  const stderr = readPipe(child.stderr, (chunk) => {
    tail.push(chunk);
    return spec.onStderr?.(chunk);
  });
  const overdue = deferred();

  async function finish(): Promise<Exit> {
    const terminated = (await Promise.race([child.exited, overdue.promise])) === undefined;
    const survivors = await clearTree(tree, killGraceMs).catch(() => child.kill());
    const cleared = survivors?.length === 0;
    const [status] = await Promise.all([within(leaveMs, child.exited), stdout.drain(), stderr.drain()]);
    child.stdin.destroy();
    child.holdHost(false);
    // The watchdog tries again when the host ends. That may be much later, so it must not go by a dead child's pid.
    if (cleared) await guarded.release();
    else if (status) guarded.watch(undefined);
    return { code: null, signal: null, ...status, terminated, stderr: tail.text(), cleared };
  }
  const exited = finish();

  async function stop(): Promise<Exit> {
    // A descendant without tags is known only by its parent, so look while the parent is still there.
    await tree().catch(() => {});
    child.stdin.end();
    await within(Math.min(leaveMs, killGraceMs), Promise.race([child.exited, overdue.promise]));
    return terminate();
  }

  function terminate(): Promise<Exit> {
    overdue.resolve();
    return exited;
  }

  let stopping: Promise<Exit> | undefined;
  return {
    pid: child.pid,
    stdin: child.stdin,
    stdoutEnded: stdout.ended,
    exited,
    stop: () => (stopping ??= stop()),
    terminate,
    redact: (text) => redact(text, secrets),
  };
}

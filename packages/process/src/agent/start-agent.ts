import {
  type Command,
  deferred,
  type DriverOptions,
  DroverError,
  type Failure,
  onAbort,
  toFailure,
  within,
} from "@drover/core";
import { toJsonLine } from "../output/lines.ts";
import { type Exit, supervise } from "../supervise.ts";
import { type MessageSpec, parseObject, readMessages } from "./messages.ts";
import { openDeadline } from "./open-deadline.ts";

/** What `startAgent` takes. The agent runs in `opening.cwd`. */
export interface AgentSpec extends MessageSpec, Omit<Command, "cwd"> {
  /** The command that installs the agent, such as `npm install -g @openai/codex`. */
  readonly installHint?: string;
  readonly options: DriverOptions;
}

/** A supervised agent that speaks JSON lines. */
export interface AgentProcess {
  /** The process that was started, which is the launcher's if there is one. */
  readonly pid: number;
  /** Writes one JSON line. It never throws, also when the agent is gone. */
  readonly send: (message: unknown) => void;
  /**
   * Awaits one step of opening. If `work` rejects, the open deadline passes, `opening.signal` aborts or the agent ends,
   * it rejects with a `DroverError` once the agent's processes are gone.
   */
  readonly phase: <Value>(name: string, work: Promise<Value>) => Promise<Value>;
  /** Resolves after the last line, once the processes are gone: with the cause, or with nothing after `close()`. */
  readonly closed: Promise<Failure | undefined>;
  /** Stops the agent in grades, starting with the end of its input. */
  readonly close: () => Promise<void>;
  /** Retires the agent at once. `closed` gives this failure, unless another or `close()` came first. */
  readonly fail: (failure: Failure) => void;
  /** Removes the values of credentials. Use it on every error message and notice. */
  readonly redact: (text: string) => string;
}

/** A dying agent's stdout ends a moment before its exit is seen. */
const exitLagMs = 500;

/** Starts an agent that speaks JSON lines on stdin and stdout. No line is delivered before this has resolved. */
export async function startAgent(spec: AgentSpec): Promise<AgentProcess> {
  const { name, options, opening } = spec;
  const step = openDeadline(name, options.openTimeoutMs, opening.signal);
  let verdict: { readonly failure?: Failure } | undefined;
  let failed = false;

  const lines = readMessages(spec, { fail, failed: () => failed, redact }, parseObject);
  const child = await step("launch", (signal) =>
    supervise({
      command: spec.command,
      args: spec.args,
      env: spec.env,
      installHint: spec.installHint,
      cwd: opening.cwd,
      owner: opening.owner,
      launcher: options.launcher,
      killGraceMs: options.killGraceMs,
      stderrBytes: options.stderrBytes,
      secrets: Object.values(opening.mcpServers).flatMap((server) =>
        Object.values(("url" in server ? server.headers : server.env) ?? {}),
      ),
      signal,
      onStdout,
    }),
  );

  let hungUp = false;
  const outputRead = child.stdoutEnded.then(async () => {
    lines.end();
    if (await within(exitLagMs, child.exited)) return;
    hungUp = true;
    void child.terminate();
  });
  const closed = Promise.all([child.exited, outputRead]).then(([exit]) => {
    verdict ??= { failure: exitFailure(name, exit, hungUp && exit.terminated) };
    return verdict.failure;
  });

  function onStdout(chunk: Buffer): Promise<void> | undefined {
    try {
      lines.push(chunk);
      return opening.listener.backPressure();
    } catch (error) {
      fail(toFailure(error, "protocol"));
      return undefined;
    }
  }

  function redact(text: string): string {
    return child.redact(text);
  }

  function fail(failure: Failure): void {
    failed = true;
    verdict ??= { failure: { ...failure, message: redact(failure.message) } };
    void child.terminate();
  }

  function send(message: unknown): void {
    try {
      if (child.stdin.writable) child.stdin.write(toJsonLine(message));
    } catch (error) {
      fail(toFailure(error, "protocol"));
    }
  }

  async function phase<Value>(phaseName: string, work: Promise<Value>): Promise<Value> {
    const stopped = deferred<never>();
    const early: Failure = { code: "agent_exited", message: `${name} was closed in the phase "${phaseName}".` };
    void closed.then((failure) => stopped.reject(DroverError.from(failure ?? early)));
    try {
      return await step(phaseName, (signal) => {
        onAbort(signal, () => stopped.reject(signal.reason));
        return Promise.race([stopped.promise, work]);
      });
    } catch (error) {
      const failure = toFailure(error, "protocol");
      fail(failure);
      await closed;
      throw DroverError.from({ ...failure, message: redact(failure.message) });
    }
  }

  async function close(): Promise<void> {
    verdict ??= {};
    await Promise.all([child.stop(), closed]);
  }

  return { pid: child.pid, send, phase, closed, close, fail, redact };
}

/** Describes an exit that nobody asked for. `hungUp` says that the agent was stopped for closing its output. */
export function exitFailure(name: string, { code, signal, stderr }: Exit, hungUp = false): Failure {
  const ending = code === null ? `was ended by ${signal ?? "a signal"}` : `exited with status ${code}`;
  const what = hungUp ? "closed its output while still running, and was stopped" : ending;
  const said = stderr.trim() === "" ? "" : ` Its stderr ended with:\n${stderr.trim()}`;
  return { code: "agent_exited", message: `${name} ${what}.${said}` };
}

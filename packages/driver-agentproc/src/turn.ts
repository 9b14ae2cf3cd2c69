import {
  type AgentEvent,
  type Command,
  type Failure,
  onAbort,
  type Opening,
  type Outcome,
  toFailure,
  type TurnContext,
} from "@drover/core";
import {
  type DeltaSpec,
  type Exit,
  openDeadline,
  readMessages,
  supervise,
  type Supervised,
  toJsonLine,
} from "@drover/process";
import { type Approvals, openApprovals } from "./approvals.ts";
import { explainError, explainExit } from "./failures.ts";
import type { OneShotOptions } from "./options.ts";
import { openTranscript, type Transcript } from "./transcript.ts";

/** One turn's process, and how to understand it. */
export interface Run<Message> extends Omit<Command, "cwd"> {
  readonly name: string;
  readonly installHint?: string;
  readonly stdin: string;
  /** Keeps stdin open for the answers to permission requests. */
  readonly asks: boolean;
  readonly resuming: boolean;
  readonly isSessionId: (id: string) => boolean;
  /** Gives undefined for a line that is not a message. */
  readonly parse: (line: string) => Message | undefined;
  readonly deltas?: DeltaSpec<Message>;
  readonly take: (message: Message, line: string, turn: Listening) => void;
  /** Adds what is known only after the last line. It may give the cause of a failure that no line reported. */
  readonly finish?: (transcript: Transcript, exit: Exit) => string | undefined;
}

/** Where the messages of a turn go. */
export interface Listening {
  readonly transcript: Transcript;
  readonly approvals: Approvals;
  readonly emit: (event: AgentEvent) => void;
}

/** Runs one process to its end. It rejects only if the process did not start. */
export async function runTurn<Message>(
  run: Run<Message>,
  opening: Opening,
  options: OneShotOptions,
  turn: TurnContext,
): Promise<Outcome> {
  const { name, command, args, env, installHint } = run;
  const { hooks = {}, launcher, killGraceMs, stderrBytes } = options;
  const transcript = openTranscript(emit, hooks, run.isSessionId);
  const approvals = openApprovals({ ...turn, emit }, hooks, send);
  const listening = { transcript, approvals, emit };
  let failure: Failure | undefined;

  const onMessage = (message: Message, line: string): void => run.take(message, line, listening);
  const retirable = { fail, failed: () => failure !== undefined, redact: (text: string) => child.redact(text) };
  const spec = { name, opening, options, emit, onMessage, deltas: run.deltas, onLine: hooks.onLine };
  const lines = readMessages(spec, retirable, run.parse);
  const stderr = new TextDecoder();

  const step = openDeadline(name, options.openTimeoutMs, turn.signal);
  const child: Supervised = await step("launch", (signal) =>
    supervise({
      command,
      args,
      env,
      installHint,
      launcher,
      killGraceMs,
      stderrBytes,
      signal,
      cwd: opening.cwd,
      owner: opening.owner,
      onStdout(chunk) {
        guarded(() => lines.push(chunk));
        return opening.listener.backPressure();
      },
      onStderr: (chunk) => guarded(() => hooks.onStderr?.(stderr.decode(chunk, { stream: true }))),
    }),
  );

  guarded(() => hooks.onStart?.({ pid: child.pid, command }));
  const stopListening = onAbort(turn.signal, stop);
  if (child.stdin.writable) child.stdin.write(run.stdin);
  if (!run.asks) child.stdin.end();
  // Only the exit ends a turn, so a program that closes its stdout and goes on is still held to the limits.
  const exit = await child.exited;
  stopListening();
  guarded(() => lines.end());
  approvals.close();

  let unreported: string | undefined;
  guarded(() => {
    const cause = run.finish?.(transcript, exit);
    if (!exit.terminated) unreported = cause;
    const heard = transcript.heard();
    hooks.onEnd?.({ ...heard, error: heard.error ?? unreported, exit });
  });
  if (turn.signal.aborted) return { status: "interrupted" };
  const error = failure ?? verdict(run, exit, transcript.heard().error, unreported, retirable.redact);
  return error ? { status: "failed", error } : { status: "completed", text: transcript.complete() };

  function emit(event: AgentEvent): void {
    if (event.type !== "notice") return turn.emit(event);
    const message = child.redact(event.message);
    turn.emit({ ...event, message });
    hooks.onWarning?.(message);
  }

  function send(message: unknown): void {
    guarded(() => child.stdin.writable && child.stdin.write(toJsonLine(message)));
  }

  function guarded(work: () => unknown): void {
    try {
      work();
    } catch (error) {
      fail(toFailure(error, "protocol"));
    }
  }

  function fail(cause: Failure): void {
    failure ??= { ...cause, message: child.redact(cause.message) };
    stop();
  }

  function stop(): void {
    approvals.close();
    child.stdin.end();
    void child.terminate();
  }
}

function verdict(
  { name, resuming }: Pick<Run<unknown>, "name" | "resuming">,
  exit: Exit,
  reported: string | undefined,
  unreported: string | undefined,
  redact: (text: string) => string,
): Failure | undefined {
  if (reported !== undefined) return explainError(name, redact(reported), "model_error", resuming);
  if (unreported !== undefined) return explainError(name, unreported, "agent_exited", resuming);
  return exit.code === 0 ? undefined : explainExit(name, exit);
}

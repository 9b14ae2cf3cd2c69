import {
  type Connection,
  deferred,
  type Driver,
  type DriverOptions,
  type Failure,
  onAbort,
  prepareOpen,
  prepareTurn,
  toParts,
} from "@drover/core";
import { buildEnvironment, type Sink, supervise, type Supervised } from "@drover/process";
import { z } from "zod";

/** The driver's name in the store, which tells managed processes from sessions. */
export const processDriverName = "drover:process";

/** What to run. */
export interface ProcessSpec extends Pick<DriverOptions, "env" | "passEnv" | "baseEnv" | "launcher" | "killGraceMs"> {
  readonly command: string;
  readonly args?: readonly string[];
}

const stdinMessage = z.object({ text: z.string(), end: z.boolean() });

/**
 * Presents one run of an executable as an agent with one turn, whose two tools are its output streams. So it is stored,
 * limited, cancelled and recovered by the same code as a session. A steer is a `native` part, written to stdin.
 */
export function processDriver({ command, args = [], ...options }: ProcessSpec): Driver {
  const open: Driver["open"] = async (given): Promise<Connection> => {
    const { cwd, owner, listener } = prepareOpen(processDriverName, given);
    const closed = deferred<Failure | undefined>();
    let started: Promise<Supervised> | undefined;

    return {
      closed: closed.promise,
      async prompt(_input, turn) {
        const { emit, signal } = prepareTurn(listener, turn);
        const decoders = { stdout: new TextDecoder(), stderr: new TextDecoder() };
        const pass = (toolCallId: "stdout" | "stderr", chunk?: Buffer): void => {
          const text = decoders[toolCallId].decode(chunk, { stream: chunk !== undefined });
          if (text !== "") emit({ type: "tool.output.delta", toolCallId, text });
        };
        const report =
          (stream: "stdout" | "stderr"): Sink =>
          (chunk) => (pass(stream, chunk), listener.backPressure());
        const { launcher, killGraceMs } = options;
        const env = buildEnvironment(options, []);
        started = supervise({
          command,
          args,
          cwd,
          env,
          owner,
          launcher,
          killGraceMs,
          onStdout: report("stdout"),
          onStderr: report("stderr"),
        });
        const child = await started;
        for (const name of streams) emit({ type: "tool.started", toolCallId: name, name, kind: "command" });

        const exit = await child.exited.finally(onAbort(signal, () => void child.terminate()));
        for (const stream of streams) pass(stream);
        const status = exit.code === 0 ? "completed" : "failed";
        for (const toolCallId of streams)
          emit({ type: "tool.completed", toolCallId, status, exitCode: exit.code ?? undefined });
        if (status === "completed") return { status, text: "" };
        const ending = exit.code === null ? `was ended by ${exit.signal}` : `exited with status ${exit.code}`;
        return { status, error: { code: "agent_exited", message: `${command} ${ending}.` } };
      },
      async steer(input) {
        const [part] = toParts(input, Infinity);
        const { text, end } = stdinMessage.parse(part?.type === "native" && part.message);
        const { stdin } = await started!;
        if (!stdin.writable) return "rejected";
        const error = await new Promise((resolve) => stdin.write(text, resolve));
        if (end) stdin.end();
        return error ? "rejected" : "injected";
      },
      async close() {
        await started?.then(
          (child) => child.terminate(),
          () => {},
        );
        closed.resolve(undefined);
      },
    };
  };
  return { id: processDriverName, open };
}

const streams = ["stdout", "stderr"] as const;

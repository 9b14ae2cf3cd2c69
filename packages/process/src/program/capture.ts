import { DroverError, onAbort, startTimer } from "@drover/core";
import { type Exit, supervise, type SuperviseSpec } from "../supervise.ts";

/** What `capture` takes. Here `signal` also stops a child that is running. */
export interface CaptureSpec extends SuperviseSpec {
  /** Default: 30 s. */
  readonly timeoutMs?: number;
  /** Default: 1 MiB. */
  readonly maxOutputBytes?: number;
}

/** How a short command ended, with all that it printed. */
export interface Captured extends Exit {
  readonly stdout: string;
}

/** Runs a command to its end, with no input. Past a limit, it is stopped and this rejects: `timeout` or `too_large`. */
export async function capture(spec: CaptureSpec): Promise<Captured> {
  const { command, timeoutMs = 30_000, maxOutputBytes = 1024 * 1024, signal } = spec;
  const chunks: Buffer[] = [];
  let bytes = 0;
  let stopped: { readonly reason: unknown } | undefined;
  const stop = (reason: unknown): void => {
    stopped ??= { reason };
    void child.terminate();
  };
  const child = await supervise({
    ...spec,
    onStdout: (chunk) => {
      if ((bytes += chunk.length) <= maxOutputBytes) chunks.push(chunk);
      else stop(new DroverError("too_large", `${command} printed more than ${maxOutputBytes} bytes.`));
      return spec.onStdout?.(chunk);
    },
  });
  child.stdin.end();
  const cancelTimer = startTimer(timeoutMs, () =>
    stop(new DroverError("timeout", `${command} ran for more than ${timeoutMs} ms.`)),
  );
  const unlisten = onAbort(signal, () => stop(signal?.reason));
  const exit = await child.exited;
  cancelTimer();
  unlisten();
  if (stopped) throw stopped.reason;
  return { ...exit, stdout: Buffer.concat(chunks).toString() };
}

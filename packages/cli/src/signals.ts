import type { Host } from "@drover/backend";
import { exitCodeOfSignal } from "./exit-codes.ts";

const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/**
 * Runs a command's work, and closes the host when that is done, or at a signal. It gives the work's exit code, or the
 * signal's. A second signal is not caught: it ends this process, and the watchdog clears the agent.
 *
 * @param host - Undefined for work that clears up after itself once it is stopped.
 * @param beforeClose - Runs at a signal, while the host is still open.
 */
export async function untilSignal(
  host: Host | undefined,
  work: (stopped: AbortSignal) => Promise<number>,
  beforeClose?: (signal: NodeJS.Signals) => Promise<unknown>,
): Promise<number> {
  const stopping = new AbortController();
  let prepared: Promise<unknown> | undefined;
  let caught: NodeJS.Signals | undefined;
  const unlisten = (): void => signals.forEach((signal) => process.off(signal, stop));
  const stop = (signal: NodeJS.Signals): void => {
    caught ??= signal;
    unlisten();
    prepared ??= Promise.allSettled([beforeClose?.(signal)]).then(() => host?.close());
    stopping.abort();
  };
  for (const signal of signals) process.on(signal, stop);
  // Node turns SIGPIPE into a write error, as when the reader is `head`.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => stop("SIGPIPE"));

  try {
    const exitCode = await work(stopping.signal);
    return caught ? exitCodeOfSignal(caught) : exitCode;
  } catch (error) {
    if (caught) return exitCodeOfSignal(caught);
    throw error;
  } finally {
    await (prepared ?? host?.close());
    unlisten();
  }
}

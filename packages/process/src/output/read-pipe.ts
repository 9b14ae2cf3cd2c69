import type { Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { within } from "@drover/core";

/** Takes one read from a pipe, and must not throw. If it returns a promise, the next read waits for that. */
export type Sink = (chunk: Buffer) => Promise<void> | undefined | void;

/** A pipe that is being read. */
export interface PipeReader {
  /** Resolves once the last chunk was delivered. */
  readonly ended: Promise<void>;
  /** Delivers what is left and releases the pipe, in bounded time. For when the writers are gone. */
  drain(): Promise<void>;
}

/** How long to wait for the end of a pipe that a process beyond our reach is holding open. */
const drainMs = 250;

/** Far more than the system buffers in a pipe, so anything beyond it was written after the child had gone. */
const drainBytes = 16 * 1024 * 1024;

/** Feeds a child's pipe to `sink`. Call it in the tick of the spawn: output that nobody listens for is thrown away. */
export function readPipe(pipe: Readable, sink: Sink): PipeReader {
  const ended = new Promise<void>((resolve) => pipe.once("close", resolve));
  const resume = (): void => void pipe.resume();
  let draining = false;
  let drained = 0;

  pipe.on("data", (chunk: Buffer) => {
    const ready = sink(chunk);
    if (draining && (drained += chunk.length) > drainBytes) pipe.destroy();
    if (!ready) return;
    if (!draining) pipe.pause();
    ready.then(resume, resume);
  });

  return {
    ended,
    async drain() {
      // What is left is small. Waiting for a slow sink would either lose it or leave closing without a bound.
      draining = true;
      resume();
      await within(drainMs, ended);
      // On a busy host the timer can fire before the pipe was polled at all.
      await setImmediate();
      pipe.destroy();
      await ended;
    },
  };
}

import { readSync, writeSync } from "node:fs";

// Handlers may be synchronous, and may wait for a response straight after a request. Node's streams need the event loop
// for both directions, so this file uses the descriptors.

/** Writes one event to stdout, whole, before it returns. */
export function send(event: object): void {
  const bytes = Buffer.from(`${JSON.stringify(event)}\n`);
  for (let sent = 0; sent < bytes.length;) sent += whenReady(() => writeSync(1, bytes, sent));
}

/** Gives a function that blocks for the next line of stdin. At the end of stdin, the line is empty. */
export function lineReader(): () => string {
  let unread: Buffer = Buffer.alloc(0);
  return () => {
    const pieces: Buffer[] = [];
    let newline: number;
    while ((newline = unread.indexOf(0x0a)) < 0) {
      pieces.push(unread);
      unread = readChunk();
      if (unread.length === 0) return Buffer.concat(pieces).toString();
    }
    pieces.push(unread.subarray(0, newline));
    unread = unread.subarray(newline + 1);
    return Buffer.concat(pieces).toString();
  };
}

const scratch = Buffer.alloc(64 * 1024);

function readChunk(): Buffer {
  const length = whenReady(() => readSync(0, scratch));
  return Buffer.from(scratch.subarray(0, length));
}

/** A pipe stops blocking once anything in the process touches `process.stdin` or `process.stdout`. */
function whenReady(transfer: () => number): number {
  for (let pauseMs = 0.05; ; pauseMs = Math.min(pauseMs * 2, 50)) {
    try {
      return transfer();
    } catch (error) {
      if (!(error instanceof Error && "code" in error && error.code === "EAGAIN")) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pauseMs);
    }
  }
}

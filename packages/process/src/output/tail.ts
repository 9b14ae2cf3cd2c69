import { redact } from "./secrets.ts";

/** The end of a byte stream. */
export interface Tail {
  readonly push: (chunk: Buffer) => void;
  /** What is kept, without secrets and starting on a whole character. */
  readonly text: () => string;
}

/** Keeps the last `bytes` of a stream, and enough before them to recognise a secret that the cut goes through. */
export function keepTail(bytes: number, secrets: readonly string[]): Tail {
  const capacity = bytes + Math.max(0, ...secrets.map((secret) => Buffer.byteLength(secret)));
  let chunks: Buffer[] = [];
  let size = 0;
  return {
    push(chunk) {
      chunks.push(chunk);
      size += chunk.length;
      // Trimming only at twice the capacity keeps the copying linear.
      if (size < 2 * capacity) return;
      chunks = [Buffer.from(Buffer.concat(chunks).subarray(-capacity))];
      size = capacity;
    },
    text() {
      const kept = Buffer.concat(chunks);
      let cut = Math.max(0, kept.length - bytes);
      while (isContinuationByte(kept[cut])) cut++;
      const before = kept.toString("utf8", 0, cut);
      return redact(before + kept.toString("utf8", cut), secrets, before.length);
    },
  };
}

function isContinuationByte(byte = 0): boolean {
  return (byte & 0xc0) === 0x80;
}

import { constants } from "node:buffer";
import { StringDecoder } from "node:string_decoder";
import { DroverError } from "@drover/core";

/** The default size limit of one line: 128 MiB. */
export const defaultMaxLineBytes = 128 * 1024 * 1024;

/** Takes the chunks of one byte stream. */
export interface LineSplitter {
  /**
   * Delivers the lines that `chunk` completes. Throws `too_large` as soon as a line passes the limit, after delivering
   * those before it; the rest of the stream is then ignored.
   */
  push(chunk: Buffer): void;
  /** Delivers a last line that has no newline. */
  end(): void;
}

/**
 * Splits UTF-8 into lines, in linear time. Only the byte 0x0A ends a line: `readline` also splits at U+2028, which is
 * legal inside a JSON string.
 *
 * @param onLine - Gets each line without its LF or CRLF. `terminated` is false for a last line that had neither.
 * @param maxLineBytes - How many bytes may come before an LF.
 */
export function splitLines(
  onLine: (line: string, terminated: boolean) => void,
  maxLineBytes = defaultMaxLineBytes,
): LineSplitter {
  const limit = Math.min(maxLineBytes, constants.MAX_STRING_LENGTH - 1);
  const decoder = new StringDecoder();
  let partial = "";
  let partialBytes = 0;
  let overflowed = false;

  function deliver(wholeLines: Buffer): void {
    // Decoding many lines in one call is much cheaper than a call for each.
    const lines = decoder.write(wholeLines).split("\n");
    lines.pop();
    lines[0] = partial + lines[0];
    partial = "";
    partialBytes = 0;
    for (const line of lines) onLine(line.charCodeAt(line.length - 1) === 0x0d ? line.slice(0, -1) : line, true);
  }

  function hold(rest: Buffer): void {
    partialBytes += rest.length;
    overflowed = partialBytes > limit;
    partial = overflowed ? "" : partial + decoder.write(rest);
    if (!overflowed) return;
    throw new DroverError("too_large", `A line of output is longer than ${limit} bytes. Raise maxLineBytes.`);
  }

  return {
    push(chunk) {
      for (let start = 0; start < chunk.length && !overflowed;) {
        // Looking no further than the limit allows means that no line up to this newline can exceed it.
        const newline = chunk.lastIndexOf(0x0a, start + limit - partialBytes);
        if (newline < start) return hold(chunk.subarray(start));
        deliver(chunk.subarray(start, newline + 1));
        start = newline + 1;
      }
    },
    end() {
      if (partialBytes === 0 || overflowed) return;
      const line = partial + decoder.end();
      partial = "";
      partialBytes = 0;
      onLine(line, false);
    },
  };
}

/** A value as one line of JSON, with its newline. U+2028 and U+2029 are escaped, as some readers split at them. */
export function toJsonLine(value: unknown): string {
  return `${JSON.stringify(value).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029")}\n`;
}

import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { defaultMaxInputBytes, DroverError } from "@drover/core";

/** Reads the prompt from stdin. */
export function readPrompt(): Promise<string> {
  if (process.stdin.isTTY) process.stderr.write("Type the prompt, and end it with Ctrl-D.\n");
  return text(bounded(process.stdin));
}

/** Reads one prompt from each line of stdin that is not blank. */
export async function* readPrompts(signal: AbortSignal): AsyncGenerator<string> {
  try {
    for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity, signal })) {
      if (line.trim() !== "") yield line;
    }
  } finally {
    process.stdin.destroy();
  }
}

async function* bounded(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > defaultMaxInputBytes) {
      throw new DroverError("too_large", "The prompt is over 32 MiB. Put the content in a file in the workspace.");
    }
    yield chunk;
  }
}

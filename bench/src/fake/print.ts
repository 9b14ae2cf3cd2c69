import { once } from "node:events";

/** Prints each message as a JSON line, and waits until the reader has room. */
export async function printLines(messages: readonly object[]): Promise<void> {
  const lines = messages.map((message) => `${JSON.stringify(message)}\n`);
  if (!process.stdout.write(lines.join(""))) await once(process.stdout, "drain");
}

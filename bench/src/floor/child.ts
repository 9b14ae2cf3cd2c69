import { spawn } from "node:child_process";
import { Readable } from "node:stream";
import type { Command } from "@drover/core";

/** A process that speaks JSON lines. */
export interface Child<Message> {
  readonly messages: AsyncIterator<Message>;
  write(message: unknown): void;
  /** Ends its input and waits for it to exit. */
  readonly close: () => Promise<void>;
}

/** A spawn, a newline split and `JSON.parse`. */
export function startChild<Message>({ command, args, cwd, env }: Command): Child<Message> {
  const child = spawn(command, args, { cwd, env, stdio: ["pipe", "pipe", "ignore"] });
  const messages = new Readable({ objectMode: true, read() {} });
  onLines(child.stdout, (line) => messages.push(JSON.parse(line)));
  child.stdout.on("end", () => messages.push(null));
  const exited = new Promise((resolve) => child.on("exit", resolve));

  return {
    messages: messages[Symbol.asyncIterator](),
    write: (message) => void child.stdin.write(`${JSON.stringify(message)}\n`),
    async close() {
      child.stdin.end();
      await exited;
    },
  };
}

/** Passes on each whole line of `output`. */
export function onLines(output: Readable, onLine: (line: string) => void): void {
  let rest = "";
  output.setEncoding("utf8").on("data", (chunk: string) => {
    const lines = chunk.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop()!;
    for (const line of lines) onLine(line);
  });
}

/** Reads up to the first message for which `isLast` holds, and leaves the rest unread. */
export async function readUntil<Message>(
  messages: AsyncIterator<Message>,
  isLast: (message: Message) => boolean,
): Promise<Message> {
  for (;;) {
    const next = await messages.next();
    if (next.done) throw new Error("the agent's output ended early");
    if (isLast(next.value)) return next.value;
  }
}

import { spawn } from "node:child_process";
import { once } from "node:events";
import { onLines } from "../floor/child.ts";
import type { Reader } from "./wire.ts";

/** The least that must be known of a protocol. */
export interface Dialect<Message> {
  readonly args?: readonly string[];
  readonly request: (prompt: string) => object;
  readonly textOf: (message: Message) => string | undefined;
}

/** Reads one turn by callback, with no promise for each message. A fake needs no handshake, and exits after its input. */
export function floorOf<Message>({ args = [], request, textOf }: Dialect<Message>): Reader {
  return async ({ executable, cwd, env }) =>
    (prompt, onText) => {
      const child = spawn(executable, args, { cwd, env, stdio: ["pipe", "pipe", "inherit"] });
      onLines(child.stdout, (line) => {
        const text = textOf(JSON.parse(line));
        if (text) onText(text);
      });
      child.stdin.end(`${JSON.stringify(request(prompt))}\n`);
      return once(child, "close");
    };
}

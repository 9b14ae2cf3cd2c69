import { openSync } from "node:fs";
import { createInterface } from "node:readline";
import { setImmediate } from "node:timers/promises";
import { ReadStream } from "node:tty";
import type { ApproveHandler } from "@drover/backend";
import { type ApprovalRequest, type Decision, truncate } from "@drover/core";
import type { View } from "./view.ts";

/** Asks at the terminal, one request at a time. Undefined where there is no terminal, which denies. */
export function terminalApprover({ screen }: View): ApproveHandler | undefined {
  if (!process.stderr.isTTY) return undefined;
  let line: Promise<unknown> = Promise.resolve();
  return (request, { signal }) => {
    const decision = line.then(async (): Promise<Decision> => {
      // The events that led to the request are shown first.
      await setImmediate();
      if (signal.aborted) return "deny";
      screen.line(process.stderr, describeRequest(request), "bold");
      process.stderr.write("Allow? [y/N] ");
      return /^y(es)?$/i.test(await readLine(signal)) ? "allow" : "deny";
    });
    line = decision.catch(() => {});
    return decision;
  };
}

/** What a person needs to decide. A command is shown whole, since its title may leave out the part that matters. */
export function describeRequest({ kind, title, command, paths, input }: ApprovalRequest): string {
  const details = command ?? paths?.join("\n") ?? truncate(JSON.stringify(input) ?? "", 2000);
  const heading = kind === "command" ? "The agent wants to run:" : `The agent asks for: ${title}`;
  return `${heading}\n${(details || title).replace(/^/gm, "    ")}`;
}

/** Reads from the terminal itself, since stdin may have held the prompt. */
async function readLine(signal: AbortSignal): Promise<string> {
  const input = new ReadStream(openSync("/dev/tty", "r"));
  try {
    for await (const answer of createInterface({ input, signal })) return answer.trim();
    process.stderr.write("\n");
    return "";
  } finally {
    input.destroy();
  }
}

import type { PermissionRequest } from "@drover/agentproc";
import { askTerminal, isYes } from "../terminal/approver.ts";
import { note } from "./output.ts";

type Answer = { behavior: "allow" } | { behavior: "deny"; message: string };

/** Gives a handler that asks at the terminal, one request at a time. Without a terminal it denies. */
export function permissionAsker(): (request: PermissionRequest, withdrawn: AbortSignal) => Promise<Answer> {
  let line: Promise<unknown> = Promise.resolve();
  return (request, withdrawn) => {
    const answer = line.then(() => ask(request, withdrawn));
    line = answer;
    return answer;
  };
}

async function ask(request: PermissionRequest, withdrawn: AbortSignal): Promise<Answer> {
  if (withdrawn.aborted) return { behavior: "deny", message: "the request was withdrawn" };
  const { request_id, tool_name, description } = request;
  const input = JSON.stringify(request.input);
  note(`\n[agentproc] permission request ${request_id}: ${tool_name}`);
  if (!process.stdin.isTTY || !process.stderr.isTTY) {
    note(`  ${description || `${tool_name} ${input.slice(0, 120)}`}`);
    note("[agentproc] no TTY — denying permission request");
    return { behavior: "deny", message: "no TTY for interactive approval" };
  }
  // The description is the agent's own account, so whoever decides sees the whole input too.
  note(description ? `  ${description}\n  ${input}` : `  ${input}`);
  const answer = await askTerminal("Allow? [y/N] ", withdrawn);
  return isYes(answer) ? { behavior: "allow" } : { behavior: "deny", message: "denied by user" };
}

import { accessLevels, messageOf, prepareOpen, type Problem, type Readiness } from "@drover/core";
import { checkProgram, type RunProgram } from "@drover/process";
import { z } from "zod";
import { connect } from "./connection.ts";
import { environmentFor } from "./environment.ts";
import type { ClaudeOptions } from "./options.ts";
import { commandOf, recipe } from "./program.ts";
import { probeSandbox, type SandboxState } from "./sandbox.ts";

// Parsing drops the rest, which says who is logged in.
const loginSchema = z.object({ loggedIn: z.boolean() });

const everyCommandAsks = "so under workspace-write every command asks.";
const sandboxProblems: Record<SandboxState, readonly Problem[]> = {
  works: [],
  missing: [
    {
      level: "warning",
      message: `Claude Code's sandbox needs bubblewrap and socat, ${everyCommandAsks}`,
      fix: "sudo apt-get install bubblewrap socat",
    },
  ],
  broken: [{ level: "warning", message: `bwrap fails here, as it does without user namespaces, ${everyCommandAsks}` }],
};

/** Whether Claude Code can run here. It opens a session and closes it again, with no prompt. */
export function check(options: ClaudeOptions): Promise<Readiness> {
  const env = environmentFor(options);
  const program = { command: commandOf(options), env, options, recipe, loginCommand: "claude auth login" };
  return checkProgram(program, async (run) => {
    const opening = prepareOpen("claude", { cwd: "/" });
    const [loggedIn, sandbox] = await Promise.all([askLogin(run), probeSandbox(options, opening, env)]);
    try {
      await (await connect(options, opening)).close();
      return { loggedIn, access: accessLevels, problems: sandboxProblems[sandbox] };
    } catch (error) {
      const message = messageOf(error);
      const fix = message.includes("unknown option") ? "claude update" : undefined;
      return { loggedIn, access: [], problems: [{ level: "error", message, fix }] };
    }
  });
}

async function askLogin(run: RunProgram): Promise<Readiness["loggedIn"]> {
  const { stdout } = await run(["auth", "status", "--json"]);
  try {
    return loginSchema.parse(JSON.parse(stdout)).loggedIn ? "yes" : "no";
  } catch {
    return "unknown";
  }
}

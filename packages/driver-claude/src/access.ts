import { resolve } from "node:path";
import type { Access, AgentSettings } from "@drover/core";

/** An access level in Claude Code's own terms. */
export interface Policy {
  readonly mode: "default" | "acceptEdits";
  /** Rules for what must become a request although Claude Code would do it unasked. */
  readonly ask: readonly string[];
  readonly sandboxed: boolean;
}

// These reach the network or other sessions, or write outside the file tools' checks.
const beyondReading = [
  "WebFetch",
  "WebSearch",
  "SendMessage",
  "Workflow",
  "CronCreate",
  "EnterWorktree",
  "Agent(isolation:*)",
];

/**
 * Translates an access level. `full` is the mode that asks, with a host that says yes: Claude Code refuses its bypass
 * mode to root.
 */
export function policyFor(access: Access, sandboxWorks: boolean): Policy {
  if (access === "full") return { mode: "default", ask: [], sandboxed: false };
  if (access === "read-only") return { mode: "default", ask: beyondReading, sandboxed: false };
  // Left alone, acceptEdits also runs commands such as `rm` and `sed -i` that it takes to stay in the workspace.
  const commands = sandboxWorks ? [] : ["Bash", "Monitor", "PowerShell"];
  return { mode: "acceptEdits", ask: [...beyondReading, ...commands], sandboxed: sandboxWorks };
}

/** The settings of Claude Code's sandbox. */
export function sandboxSettings({ cwd, extraDirs }: AgentSettings, credentials: readonly string[]): object {
  return {
    enabled: true,
    // Otherwise a sandbox that cannot start is only a warning, and commands run unconfined.
    failIfUnavailable: true,
    autoAllowBashIfSandboxed: true,
    // The model may ask to run one command outside the sandbox. That always becomes a request.
    allowUnsandboxedCommands: true,
    // Claude Code guards only the hooks and the configuration, but other files there can point git at new ones.
    filesystem: { denyWrite: [cwd, ...extraDirs].map((root) => resolve(cwd, root, ".git")) },
    // Blocks where it would ask, since a yes to a host would last for the whole session.
    network: { strictAllowlist: true },
    credentials: { envVars: credentials.map((name) => ({ name, mode: "deny" })) },
  };
}

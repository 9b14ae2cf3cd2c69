import { setTimeout } from "node:timers/promises";
import { DroverError, type Opening } from "@drover/core";
import type { AgentProcess } from "@drover/process";
import type { Policy } from "./access.ts";
import type { Control } from "./control.ts";
import { initializeRequest, type Plan } from "./launch.ts";
import { decode, initializedSchema, mcpStatusSchema } from "./wire.ts";

/** Claude Code does not announce that a server has connected. */
const mcpPollMs = 20;

/** Makes Claude Code ready for a prompt, and gives its pid. If it rejects, the process is gone. */
export async function handshake(
  agent: AgentProcess,
  control: Control,
  opening: Opening,
  plan: Plan,
): Promise<number | undefined> {
  const initialized = control.request(initializeRequest(opening, plan));
  const pid = await agent.phase(
    "initialize",
    initialized.then((answer) => verify(answer, plan.policy)),
  );
  const names = Object.keys(opening.mcpServers);
  if (names.length > 0) await agent.phase("connect MCP servers", awaitServers(control, names));
  return pid;
}

/** Holds what Claude Code reports against what was asked: an older one passes over settings that it does not know. */
export function verify(answer: unknown, policy: Policy): number | undefined {
  const state = decode(initializedSchema, answer, "initialize");
  const mode = state.current_permission_mode;
  const fault =
    (!state.settings_applied && "did not apply the driver's settings") ||
    (mode !== policy.mode && mode !== "default" && `is in the permission mode ${mode}`) ||
    (policy.sandboxed && !state.sandbox_enabled && "did not start its sandbox");
  if (!fault) return state.pid;
  const remedy = "Run `claude update`, and check any settings that your organisation manages.";
  throw new DroverError("unsupported", `Claude Code ${fault}, so access cannot be enforced. ${remedy}`);
}

/** Left alone, Claude Code starts its first turn without the servers that failed or are slow. */
async function awaitServers(control: Control, names: readonly string[]): Promise<void> {
  for (let pending = names; pending.length > 0;) {
    const { mcpServers } = decode(mcpStatusSchema, await control.request({ subtype: "mcp_status" }), "mcp_status");
    pending = pending.filter((name) => {
      const { status = "not loaded", error } = mcpServers.find((server) => server.name === name) ?? {};
      if (status === "connected" || status === "pending") return status === "pending";
      const remedy = "Check its entry in mcpServers.";
      throw new DroverError(
        "invalid_options",
        `The MCP server "${name}" did not come up: ${error ?? status}. ${remedy}`,
      );
    });
    if (pending.length > 0) await setTimeout(mcpPollMs);
  }
}

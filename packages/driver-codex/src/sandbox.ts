import { DroverError } from "@drover/core";
import { refusalOf } from "./rpc.ts";
import type { Server } from "./server.ts";
import { commandResult } from "./wire.ts";

/** Rejects with `unsupported` if a server's sandbox cannot start. */
export type SandboxCheck = (server: Server) => Promise<void>;

/** A check that runs until it has passed once. A sandbox that breaks later fails its commands, so access still holds. */
export function checkSandboxOnce(): SandboxCheck {
  let passed = false;
  return async (server) => {
    if (!passed) await checkSandbox(server);
    passed = true;
  };
}

/** Where its sandbox cannot start, Codex fails every command and still completes the turn. */
export async function checkSandbox({ rpc, agent }: Server): Promise<void> {
  const probe = { command: ["/bin/sh", "-c", ":"], sandboxPolicy: { type: "readOnly" } };
  const { exitCode, stderr } = await rpc.request("command/exec", probe, commandResult).catch((error: unknown) => {
    const reason = refusalOf(error);
    if (reason === undefined) throw error;
    return { exitCode: 1, stderr: reason };
  });
  if (exitCode === 0) return;
  const remedy = 'Allow user namespaces, or confine Codex with a launcher and use access "full".';
  throw new DroverError("unsupported", `Codex's sandbox cannot start here: ${agent.redact(stderr.trim())} ${remedy}`);
}

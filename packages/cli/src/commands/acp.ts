import { createRequire } from "node:module";
import { stdioStream } from "@drover/acp-transport-stdio";
import { serveAcp } from "@drover/server/acp";
import { agentNames, assertAgent } from "../agents.ts";
import { exitCodes } from "../exit-codes.ts";
import type { OpenFlags } from "../flags.ts";
import { openHost } from "../host.ts";
import { untilSignal } from "../signals.ts";

/** The flags of `drover acp`. */
export interface AcpFlags extends Pick<OpenFlags, "access" | "model" | "store" | "env"> {
  readonly fallback?: readonly string[];
}

/** `drover acp AGENT`. Nothing but the protocol may be written to stdout. */
export async function acpCommand(agent: string, flags: AcpFlags): Promise<number> {
  const { access, model, fallback } = flags;
  for (const name of [agent, ...(fallback ?? [])]) await assertAgent(name);
  const { version }: { version: string } = createRequire(import.meta.url)("../../package.json");
  const agentInfo = { name: "drover", title: `Drover (${agent})`, version };
  const host = await openHost(flags, agentNames, { approve: () => "wait" });
  return untilSignal(host, async (signal) => {
    await serveAcp(host, stdioStream(), { driver: agent, access, model, fallback, agentInfo, signal });
    return exitCodes.completed;
  });
}

import { createHost, type Host, type HostOptions } from "@drover/backend";
import { agentNames, loadDriver } from "./agents.ts";
import type { HostFlags, OpenFlags } from "./flags.ts";
import { chooseStore } from "./store.ts";

/** A host that can start `agents`. Loading a driver takes time, so a command that starts nothing names none. */
export async function openHost(
  { store, env }: HostFlags,
  agents: readonly string[] = [],
  handlers: Pick<HostOptions, "approve" | "onEvent"> = {},
): Promise<Host> {
  const drivers = await Promise.all(agents.map(async (name) => [name, await loadDriver(name, { env })] as const));
  return createHost({ drivers: Object.fromEntries(drivers), store: chooseStore(store), ...handlers });
}

/** The agents that a session may need. A stored one may have been handed to any, or fall back on any. */
export function agentsFor(agent: string, { session }: OpenFlags): readonly string[] {
  return session === undefined ? [agent] : agentNames;
}

/** Runs `work` on a host that is closed afterwards. */
export async function withHost<Value>(flags: HostFlags, work: (host: Host) => Promise<Value>): Promise<Value> {
  const host = await openHost(flags);
  return work(host).finally(() => host.close());
}

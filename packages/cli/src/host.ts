import { createHost, type Host, type HostOptions } from "@drover/backend";
import type { Driver } from "@drover/core";
import { agentNames, loadDriver } from "./agents.ts";
import type { HostFlags } from "./flags.ts";
import { chooseStore } from "./store.ts";

/** A host that can resume any of the command's sessions. It loads a driver only when a session starts that agent. */
export function openHost(
  { store, env }: HostFlags,
  handlers: Pick<HostOptions, "approve" | "onEvent"> = {},
): Promise<Host> {
  const lazy = (id: string): Driver => ({ id, open: async (options) => (await loadDriver(id, { env })).open(options) });
  const drivers = Object.fromEntries(agentNames.map((name) => [name, lazy(name)]));
  return createHost({ drivers, store: chooseStore(store), ...handlers });
}

/** Runs `work` on a host that is closed afterwards. */
export async function withHost<Value>(flags: HostFlags, work: (host: Host) => Promise<Value>): Promise<Value> {
  const host = await openHost(flags);
  return work(host).finally(() => host.close());
}

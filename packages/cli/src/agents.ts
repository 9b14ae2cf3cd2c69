import type { Driver, DriverOptions } from "@drover/core";

type Factory = (options?: DriverOptions) => Driver;

const factories: Record<string, () => Promise<Factory>> = {
  claude: async () => (await import("@drover/driver-claude")).claude,
  codex: async () => (await import("@drover/driver-codex")).codex,
};

/** The agents that the command knows by name. */
export const agentNames = Object.keys(factories);

/** Loads one agent's driver, and no other. */
export async function loadDriver(name: string, options?: DriverOptions): Promise<Driver> {
  if (agentNames.includes(name)) return (await factories[name]!())(options);
  const { DroverError } = await import("@drover/core");
  throw new DroverError("invalid_options", `There is no agent "${name}". Choose from: ${agentNames.join(", ")}.`);
}

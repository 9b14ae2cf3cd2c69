import type { DriverOptions, ProgramDriver } from "@drover/core";

type Factory = (options?: DriverOptions) => ProgramDriver;
type Presets = typeof import("@drover/driver-acp");

const preset = (name: keyof Presets["presets"] & keyof Presets) => async (): Promise<Factory> =>
  (await import("@drover/driver-acp"))[name];

const factories: Record<string, () => Promise<Factory>> = {
  claude: async () => (await import("@drover/driver-claude")).claude,
  codex: async () => (await import("@drover/driver-codex")).codex,
  gemini: preset("gemini"),
  opencode: preset("opencode"),
  qwen: preset("qwen"),
  pi: preset("pi"),
  "claude-acp": preset("claudeAcp"),
  "codex-acp": preset("codexAcp"),
  amp: preset("amp"),
  cursor: preset("cursor"),
  grok: preset("grok"),
  kimi: preset("kimi"),
  zai: preset("zai"),
  codebuddy: preset("codebuddy"),
  copilot: preset("copilot"),
  goose: preset("goose"),
};

/** The agents that the command knows by name. */
export const agentNames = Object.keys(factories);

/** Loads one agent's driver, and no other. */
export async function loadDriver(name: string, options?: DriverOptions): Promise<ProgramDriver> {
  await assertAgent(name);
  return (await factories[name]!())(options);
}

/** Rejects with a list of the choices, unless the command knows this agent. */
export async function assertAgent(name: string): Promise<void> {
  if (agentNames.includes(name)) return;
  const { DroverError } = await import("@drover/core");
  throw new DroverError("invalid_options", `There is no agent "${name}". Choose from: ${agentNames.join(", ")}.`);
}

import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { providerKeys } from "@drover/core";
import type { Fields, Preset, Setup, SetupContext, Sign } from "../preset.ts";
import { textOf } from "../wire.ts";
import { npmInstall, refuse } from "./common.ts";

/** Pi, through the third-party adapter pi-acp. Pi never asks. */
export const piPreset: Preset = {
  id: "pi",
  name: "Pi",
  command: "pi-acp",
  args: [],
  install: npmInstall("pi-acp", "@earendil-works/pi-coding-agent"),
  variables: [...providerKeys, /^PI_(CODING_AGENT_DIR|OFFLINE|ACP_PI_COMMAND)$/],
  login: "pi",
  verified: { versions: ["0.0.34"], access: ["full"] },
  instructionFiles: ["AGENTS.override.md", "AGENTS.md", "CLAUDE.md"],
  setup,
  forks: false,
  signIn,
  // The adapter's greeting, which can arrive inside the first turn.
  isNotice: (text) => /^Retry finished|^pi v\S+\n---\n/.test(text),
};

/** The adapter announces a retry as a piece of the answer, and without its cause. */
function signIn({ sessionUpdate, content }: Fields): Sign | undefined {
  if (sessionUpdate !== "agent_message_chunk") return undefined;
  const said = /^Retrying \(attempt (\d+)\/(\d+), waiting (\d+)s\)\.\.\.$/.exec(textOf(content) ?? "");
  if (!said) return undefined;
  const [, attempt, maxAttempts, seconds = 0] = said.map(Number);
  return { type: "retry", cause: "a model call failed.", attempt, maxAttempts, delayMs: seconds * 1000 };
}

/** The adapter passes no flags on, but lets a script stand in for Pi. */
async function setup({ trustProject, instructions, mcpServers, folder, env }: SetupContext): Promise<Setup> {
  if (Object.keys(mcpServers).length > 0)
    refuse("pi-acp accepts MCP servers but never starts them. Leave out mcpServers and tools.");
  const flags = [
    trustProject ? "--approve" : "--no-approve --no-context-files",
    ...(instructions ? ['--append-system-prompt "${0%/*}/instructions.md"'] : []),
  ];
  const script = `#!/bin/sh\nunset npm_config_offline\nexec "$DROVER_PI" ${flags.join(" ")} "$@"\n`;
  await writeFile(join(folder, "pi"), script, { mode: 0o700 });
  return {
    files: { "instructions.md": instructions ?? "" },
    // The adapter looks for a newer Pi with `npm view`.
    env: { PI_SKIP_VERSION_CHECK: "1", npm_config_offline: "true", npm_config_update_notifier: "false" },
    enforcedEnv: { PI_ACP_PI_COMMAND: join(folder, "pi"), DROVER_PI: env.PI_ACP_PI_COMMAND || "pi" },
    delivers: ["instructions", "extraDirs"],
  };
}

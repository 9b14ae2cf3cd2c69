import { join } from "node:path";
import { DroverError } from "@drover/core";
import type { Preset, Setup, SetupContext } from "../preset.ts";
import { claudeAcpPreset, claudeSetup } from "./claude-acp.ts";
import { unsetScript } from "./common.ts";
import { homeOf } from "./folders.ts";

/** Z.AI's models, through Claude Code and claude-agent-acp. Unverified. */
export const zaiPreset: Preset = {
  id: "zai",
  name: "Z.AI",
  command: claudeAcpPreset.command,
  args: [],
  install: claudeAcpPreset.install,
  variables: ["ZAI_API_KEY", "ZAI_BASE_URL"],
  instructionFiles: claudeAcpPreset.instructionFiles ?? [],
  setup,
  commandLagMs: claudeAcpPreset.commandLagMs ?? 0,
};

/** Every way by which Claude Code finds an Anthropic credential is closed, since it would send that to Z.AI. */
function setup(context: SetupContext): Setup {
  const { env } = context;
  if (!env.ZAI_API_KEY) throw new DroverError("auth", "Z.AI needs its key in ZAI_API_KEY.");
  const claude = claudeSetup(context, []);
  const foreign = Object.keys(env).filter((name) => /^(ANTHROPIC_(?!\w*MODEL$)|CLAUDE_CODE_(OAUTH|USE)_)/.test(name));
  return {
    ...claude,
    files: { "prelude.sh": unsetScript(["ZAI_API_KEY", "ANTHROPIC_AUTH_TOKEN"]) },
    enforcedEnv: {
      ...claude.enforcedEnv,
      ...Object.fromEntries(foreign.map((name) => [name, undefined])),
      ANTHROPIC_BASE_URL: env.ZAI_BASE_URL || "https://api.z.ai/api/anthropic",
      ANTHROPIC_AUTH_TOKEN: env.ZAI_API_KEY,
      // The user's own folder holds their login. This one lasts, so that sessions can be resumed.
      CLAUDE_CONFIG_DIR: join(env.XDG_STATE_HOME || join(homeOf(env), ".local", "state"), "drover", "zai"),
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    },
  };
}

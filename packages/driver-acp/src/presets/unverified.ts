import { providerKeys } from "@drover/core";
import type { Preset } from "../preset.ts";
import { npmInstall } from "./common.ts";

// None of these has been run. Their commands are those of the ACP registry, and nothing here makes them ask.

/** Amp, through the third-party adapter amp-acp. */
export const ampPreset: Preset = {
  id: "amp",
  name: "Amp",
  command: "amp-acp",
  args: [],
  install: npmInstall("amp-acp"),
  variables: ["AMP_API_KEY"],
};

/** Cursor's agent. */
export const cursorPreset: Preset = {
  id: "cursor",
  name: "Cursor",
  command: "cursor-agent",
  args: ["acp"],
  install: { url: "https://cursor.com/cli" },
  variables: ["CURSOR_API_KEY"],
  login: "cursor-agent login",
  authMethod: "cursor_login",
};

/** Grok's agent. */
export const grokPreset: Preset = {
  id: "grok",
  name: "Grok",
  command: "grok",
  args: ["agent", "stdio"],
  install: npmInstall("@xai-official/grok"),
  variables: ["XAI_API_KEY"],
  authMethod: (env) => (env.XAI_API_KEY ? "xai.api_key" : undefined),
};

/** Kimi Code. */
export const kimiPreset: Preset = {
  id: "kimi",
  name: "Kimi Code",
  command: "kimi",
  args: ["acp"],
  install: npmInstall("@moonshot-ai/kimi-code"),
  variables: ["KIMI_MODEL_API_KEY", "KIMI_MODEL_NAME", "MOONSHOT_API_KEY"],
};

/** CodeBuddy Code. */
export const codebuddyPreset: Preset = {
  id: "codebuddy",
  name: "CodeBuddy",
  command: "codebuddy",
  args: ["--acp"],
  install: npmInstall("@tencent-ai/codebuddy-code"),
  variables: ["CODEBUDDY_API_KEY"],
};

/** GitHub Copilot CLI. `GH_TOKEN` opens more than the model, so it is passed only through `passEnv`. */
export const copilotPreset: Preset = {
  id: "copilot",
  name: "GitHub Copilot CLI",
  command: "copilot",
  args: ["--acp"],
  install: npmInstall("@github/copilot"),
  variables: ["COPILOT_GITHUB_TOKEN", "COPILOT_OFFLINE", /^COPILOT_PROVIDER_/],
};

/** Goose. */
export const goosePreset: Preset = {
  id: "goose",
  name: "Goose",
  command: "goose",
  args: ["acp"],
  install: { url: "https://github.com/block/goose/releases" },
  variables: [...providerKeys, "GOOSE_PROVIDER", "GOOSE_MODEL"],
  login: "goose configure",
};

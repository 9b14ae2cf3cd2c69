import { fromPreset } from "../from-preset.ts";
import type { Preset } from "../preset.ts";
import { claudeAcpPreset } from "./claude-acp.ts";
import { codexAcpPreset } from "./codex-acp.ts";
import { geminiPreset } from "./gemini.ts";
import { opencodePreset } from "./opencode.ts";
import { piPreset } from "./pi.ts";
import { qwenPreset } from "./qwen.ts";
import {
  ampPreset,
  codebuddyPreset,
  copilotPreset,
  cursorPreset,
  goosePreset,
  grokPreset,
  kimiPreset,
} from "./unverified.ts";
import { zaiPreset } from "./zai.ts";

/** What Drover knows about each agent, by the name of its factory. */
export const presets = {
  gemini: geminiPreset,
  opencode: opencodePreset,
  qwen: qwenPreset,
  pi: piPreset,
  claudeAcp: claudeAcpPreset,
  codexAcp: codexAcpPreset,
  amp: ampPreset,
  cursor: cursorPreset,
  grok: grokPreset,
  kimi: kimiPreset,
  zai: zaiPreset,
  codebuddy: codebuddyPreset,
  copilot: copilotPreset,
  goose: goosePreset,
} as const satisfies Record<string, Preset>;

/** Drives Gemini CLI. */
export const gemini = fromPreset(geminiPreset);
/** Drives OpenCode. */
export const opencode = fromPreset(opencodePreset);
/** Drives Qwen Code. */
export const qwen = fromPreset(qwenPreset);
/** Drives Pi, through pi-acp. It runs only at `full`. */
export const pi = fromPreset(piPreset);
/** Drives Claude Code, through claude-agent-acp. */
export const claudeAcp = fromPreset(claudeAcpPreset);
/** Drives Codex, through codex-acp. */
export const codexAcp = fromPreset(codexAcpPreset);
/** Drives Amp. Unverified: below `full` it needs `asksFirst: true`. */
export const amp = fromPreset(ampPreset);
/** Drives Cursor's agent. Unverified: below `full` it needs `asksFirst: true`. */
export const cursor = fromPreset(cursorPreset);
/** Drives Grok's agent. Unverified: below `full` it needs `asksFirst: true`. */
export const grok = fromPreset(grokPreset);
/** Drives Kimi Code. Unverified: below `full` it needs `asksFirst: true`. */
export const kimi = fromPreset(kimiPreset);
/** Drives Z.AI's models, through claude-agent-acp. Unverified: below `full` it needs `asksFirst: true`. */
export const zai = fromPreset(zaiPreset);
/** Drives CodeBuddy. Unverified: below `full` it needs `asksFirst: true`. */
export const codebuddy = fromPreset(codebuddyPreset);
/** Drives GitHub Copilot CLI. Unverified: below `full` it needs `asksFirst: true`. */
export const copilot = fromPreset(copilotPreset);
/** Drives Goose. Unverified: below `full` it needs `asksFirst: true`. */
export const goose = fromPreset(goosePreset);

export { acp } from "./acp.ts";
export { fromPreset } from "./from-preset.ts";
export type { AcpOptions, CommandOptions, PresetOptions, Transport, TransportOptions } from "./options.ts";
export type { Preset, Quirks, Setup, SetupContext, Sign, ToolServer, TurnSigns } from "./preset.ts";
export {
  amp,
  claudeAcp,
  codebuddy,
  codexAcp,
  copilot,
  cursor,
  gemini,
  goose,
  grok,
  kimi,
  opencode,
  pi,
  presets,
  qwen,
  zai,
} from "./presets/index.ts";

import { claudeAcp, codexAcp, gemini, opencode, pi, qwen } from "@drover/driver-acp";
import { claude } from "@drover/driver-claude";
import { codex } from "@drover/driver-codex";

/** The real agents. `name` is also what `model.agent()` takes. Only `npm run test:agents` installs the `gated` ones. */
export const agents = [
  { name: "claude", factory: claude, gated: false },
  { name: "codex", factory: codex, gated: false },
  { name: "gemini", factory: gemini, gated: false },
  { name: "opencode", factory: opencode, gated: false },
  { name: "qwen", factory: qwen, gated: true },
  { name: "pi", factory: pi, gated: true },
  { name: "claudeAcp", factory: claudeAcp, gated: true },
  { name: "codexAcp", factory: codexAcp, gated: true },
] as const;

/** The agents that `npm test` has. */
export const defaultAgents = agents.filter(({ gated }) => !gated);

/** The agents that only tests in integration/agents have. */
export const gatedAgents = agents.filter(({ gated }) => gated);

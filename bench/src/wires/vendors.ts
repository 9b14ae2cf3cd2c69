import { claude } from "@drover/driver-claude";
import { codex } from "@drover/driver-codex";
import { loadPeer } from "../routes/peer.ts";
import { floorOf } from "./floor.ts";
import type { Wire } from "./wire.ts";

type ClaudeMessage = { event?: { delta?: { text?: string } } };
type ClaudeSdk = { query(call: object): AsyncIterable<ClaudeMessage> };
type CodexThread = { runStreamed(prompt: string): Promise<{ events: AsyncIterable<{ item?: { text: string } }> }> };
type CodexSdk = { Codex: new (options: object) => { startThread(): CodexThread } };

/** Claude Code's stream-json. */
export const claudeWire: Wire = {
  name: "claude",
  title: "Claude Code's wire",
  floor: floorOf<ClaudeMessage>({
    args: [`--session-id=${crypto.randomUUID()}`],
    request: (text) => ({ type: "user", uuid: crypto.randomUUID(), message: { content: [{ text }] } }),
    textOf: ({ event }) => event?.delta?.text,
  }),
  driver: ({ executable, env }) => claude({ executable, baseEnv: env }),
  peer: {
    name: "Claude Agent SDK",
    async reader({ executable, env, cwd }) {
      const sdk = await loadPeer<ClaudeSdk>("@anthropic-ai/claude-agent-sdk");
      const options = { pathToClaudeCodeExecutable: executable, env, cwd, includePartialMessages: true };
      return async (prompt, onText) => {
        for await (const { event } of sdk.query({ prompt, options: { ...options, sessionId: crypto.randomUUID() } })) {
          if (event?.delta?.text) onText(event.delta.text);
        }
      };
    },
  },
};

/** Codex's app-server. */
export const codexWire: Wire = {
  name: "codex",
  title: "Codex's wire",
  floor: floorOf<{ params?: { delta?: string } }>({
    args: ["app-server"],
    request: (text) => ({ id: 1, method: "turn/start", params: { input: [{ text }] } }),
    textOf: ({ params }) => params?.delta,
  }),
  driver: ({ executable, env }) => codex({ executable, baseEnv: env }),
  peer: {
    name: "codex-sdk",
    async reader({ executable, env }) {
      const { Codex } = await loadPeer<CodexSdk>("@openai/codex-sdk");
      const sdk = new Codex({ codexPathOverride: executable, env });
      return async (prompt, onText) => {
        const { events } = await sdk.startThread().runStreamed(prompt);
        for await (const { item } of events) if (item) onText(item.text);
      };
    },
  },
};

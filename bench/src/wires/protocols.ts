import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable, Writable } from "node:stream";
import { acp } from "@drover/driver-acp";
import { agentproc } from "@drover/driver-agentproc";
import { loadPeer } from "../routes/peer.ts";
import { floorOf } from "./floor.ts";
import type { Wire } from "./wire.ts";

type Update = { update: { content: { text: string } } };
type AcpSdk = { client(options: object): AcpClient; ndJsonStream(output: unknown, input: unknown): unknown };
type AgentprocRunner = { run(profile: object, options: object): Promise<unknown> };

interface AcpClient {
  onNotification(method: string, handler: (context: { params: Update }) => void): AcpClient;
  connect(stream: unknown): { agent: { request(method: string, params: object): Promise<{ sessionId?: string }> } };
}

/** The Agent Client Protocol. */
export const acpWire: Wire = {
  name: "acp",
  title: "ACP",
  floor: floorOf<{ params?: Update }>({
    request: (text) => ({ id: 1, method: "session/prompt", params: { prompt: [{ text }] } }),
    textOf: ({ params }) => params?.update.content.text,
  }),
  driver: ({ executable, env }) => acp({ command: executable, baseEnv: env }),
  access: "full",
  peer: {
    name: "ACP SDK client",
    share: 1 / 5,
    async reader({ executable, env, cwd }) {
      const sdk = await loadPeer<AcpSdk>("@agentclientprotocol/sdk");
      return async (text, onText) => {
        const child = spawn(executable, { cwd, env, stdio: ["pipe", "pipe", "inherit"] });
        const closed = once(child, "close");
        try {
          const { agent } = sdk
            .client({ name: "bench" })
            .onNotification("session/update", ({ params }) => onText(params.update.content.text))
            .connect(sdk.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
          await agent.request("initialize", { protocolVersion: 1 });
          const { sessionId } = await agent.request("session/new", { cwd, mcpServers: [] });
          await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
        } finally {
          child.stdin.end();
          await closed;
        }
      };
    },
  },
};

/** AgentProc. */
export const agentprocWire: Wire = {
  name: "agentproc",
  title: "AgentProc",
  floor: floorOf<{ text: string }>({ request: (message) => ({ message }), textOf: ({ text }) => text }),
  driver: ({ executable, env }) => agentproc({ command: executable, baseEnv: env }),
  access: "full",
  peer: {
    name: "agentproc",
    async reader({ executable, cwd }) {
      const runner = await loadPeer<AgentprocRunner>("agentproc/src/runner.js");
      return (message, onPartial) => runner.run({ command: executable, args: [], cwd }, { message, onPartial });
    },
  },
};

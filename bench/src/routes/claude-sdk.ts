import { PassThrough } from "node:stream";
import { type ClaudeMessage, readClaudeTurn } from "../floor/claude.ts";
import type { Site } from "../stage/stage.ts";
import { drain, loadPeer } from "./peer.ts";
import type { Route } from "./route.ts";

interface Sdk {
  query(this: void, call: { prompt: string | AsyncIterable<object>; options: object }): AsyncGenerator<ClaudeMessage>;
}

const loadSdk = (): Promise<Sdk> => loadPeer("@anthropic-ai/claude-agent-sdk");

/** The SDK's default: a `query`, and so a process, for each turn. */
export const claudeSdkResume: Route = {
  name: "Claude Agent SDK, `resume`",
  async prepare(site) {
    const { query } = await loadSdk();
    return {
      async open() {
        let resume: string | undefined;
        let exited: Promise<void> | undefined;
        return {
          async send(prompt, onText) {
            const messages = query({ prompt, options: { ...optionsFor(site), resume } });
            const { result, session_id } = await readClaudeTurn(messages, onText);
            resume = session_id;
            exited = drain(messages);
            return result;
          },
          settle: async () => exited,
        };
      },
    };
  },
};

/** The SDK's best mode: one `query` that is fed the prompts as a stream. */
export const claudeSdkStreaming: Route = {
  name: "Claude Agent SDK, streaming input",
  async prepare(site) {
    const { query } = await loadSdk();
    return {
      async open() {
        const prompts = new PassThrough({ objectMode: true });
        const messages = query({ prompt: prompts, options: optionsFor(site) });
        return {
          async send(content, onText) {
            prompts.write({ type: "user", message: { role: "user", content }, parent_tool_use_id: null });
            return (await readClaudeTurn(messages, onText)).result;
          },
          close() {
            prompts.end();
            return drain(messages);
          },
        };
      },
    };
  },
};

/** As near to Drover's configuration as the options go, so that the agent has the same work to do. */
function optionsFor({ executable, env, cwd }: Site): object {
  return {
    pathToClaudeCodeExecutable: executable,
    env,
    cwd,
    includePartialMessages: true,
    systemPrompt: { type: "preset", preset: "claude_code" },
    permissionMode: "default",
    allowedTools: ["Read", "Glob", "Grep"],
    settingSources: [],
    verbatimPrompts: true,
  };
}

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createHost } from "@drover/backend";
import { claude } from "@drover/driver-claude";
import { codex } from "@drover/driver-codex";
import { sqliteStore } from "@drover/store-sqlite";
import { readUntil, startChild } from "../floor/child.ts";
import { type ClaudeMessage, readClaudeTurn } from "../floor/claude.ts";
import type { Contender, Measure } from "../harness/measure.ts";
import { claudeSdkResume } from "../routes/claude-sdk.ts";
import { timeTurn } from "../routes/contenders.ts";
import { recordDrover } from "../routes/floor.ts";
import { drain, loadPeer } from "../routes/peer.ts";
import type { Chat } from "../routes/route.ts";
import type { AgentName } from "../stage/binaries.ts";
import { Quiz } from "../stage/quiz.ts";
import type { Site, Stage } from "../stage/stage.ts";

const column = "First text, ms";
const names = { drover: "Drover, after `warm()`", sdk: "Claude Agent SDK, default", server: "pre-started server" };
/** An agent goes on loading after it says that it is ready. A spare in a product has had time for that. */
const parkedMs = 500;

/** From an agent that was started with no workspace to the first answer of a new session. */
export const measures: Measure[] = [
  {
    name: "warm-claude",
    title: "A new session on Claude Code, started ahead",
    warmUp: 1,
    rounds: 12,
    targets: [{ column, contender: names.drover, atMost: 0.5, of: names.sdk }],
    async contenders(stage) {
      const cold = await claudeSdkResume.prepare(await stage.site("claude"));
      return [
        contender(names.sdk, async () => cold.open()),
        contender("Claude Agent SDK, `prewarm`", await prewarmedSdk(await stage.site("claude"))),
        contender(names.drover, await warmedHost(stage, "claude")),
      ];
    },
  },
  {
    name: "warm-codex",
    title: "A new session on Codex, started ahead",
    warmUp: 1,
    rounds: 12,
    targets: [{ column, contender: names.drover, atMost: 1.2, of: names.server }],
    contenders: async (stage) => [
      contender(names.server, await startedServer(await stage.site("codex"))),
      contender(names.drover, await warmedHost(stage, "codex")),
    ],
  },
];

/** Does what can be done ahead, which is not timed. The chat's `send` opens the session, and is. */
type Ahead = () => Promise<Chat>;

function contender(name: string, ahead: Ahead): Contender {
  return {
    name,
    async sample() {
      const chat = await ahead();
      await sleep(parkedMs);
      return timeTurn(chat, new Quiz().next()).finally(() => chat.close?.());
    },
  };
}

async function warmedHost(stage: Stage, agent: AgentName): Promise<Ahead> {
  const { executable, env, cwd, scratch } = await stage.site(agent);
  const drivers = { [agent]: { claude, codex }[agent]({ executable, baseEnv: env }) };
  const host = await createHost({ drivers, store: sqliteStore(join(scratch, "warm.db")) });
  stage.defer(() => host.close());
  return async () => {
    await host.warm();
    let close: Chat["close"];
    return {
      async send(prompt, onText) {
        const session = await host.open({ cwd });
        close = () => session.close();
        const turn = await session.send(prompt);
        for await (const { type } of turn) if (type === "text.delta") onText();
        return (await turn.result).text;
      },
      close: async () => close?.(),
    };
  };
}

interface Sdk {
  prewarm(
    this: void,
    call: { options: object },
  ): Promise<{
    claim(call: { prompt: string; options: object }): AsyncGenerator<ClaudeMessage>;
  }>;
}

async function prewarmedSdk({ executable, env, cwd }: Site): Promise<Ahead> {
  const { prewarm } = await loadPeer<Sdk>("@anthropic-ai/claude-agent-sdk");
  const options = {
    env,
    pathToClaudeCodeExecutable: executable,
    settingSources: [],
    systemPrompt: { type: "preset", preset: "claude_code" },
    allowedTools: ["Read", "Glob", "Grep"],
    permissionMode: "default",
    includePartialMessages: true,
    verbatimPrompts: true,
  };
  return async () => {
    const spare = await prewarm({ options });
    let messages: AsyncGenerator<ClaudeMessage> | undefined;
    return {
      async send(prompt, onText) {
        messages = spare.claim({ prompt, options: { cwd } });
        return (await readClaudeTurn(messages, onText)).result;
      },
      close: async () => messages && drain(messages),
    };
  };
}

interface ServerMessage {
  readonly id?: string;
  readonly method?: string;
  readonly result?: { readonly thread?: { readonly id: string } };
  readonly params?: { readonly delta?: string };
}

/** An app-server that is initialised and has no thread, driven with the parameters that Drover sends. */
async function startedServer(site: Site): Promise<Ahead> {
  const { command, sent } = await recordDrover("codex", site);
  return async () => {
    const server = startChild<ServerMessage>(command);
    function call(method: string, changes = {}): Promise<ServerMessage> {
      const params = Object.assign({}, sent.find((message) => message.method === method)?.params, changes);
      server.write({ id: method, method, params });
      return readUntil(server.messages, ({ id }) => id === method);
    }
    await call("initialize");
    server.write({ method: "initialized" });
    return {
      async send(text, onText) {
        const { result } = await call("thread/start");
        await call("turn/start", { threadId: result?.thread?.id, input: [{ type: "text", text }] });
        const deltas: unknown[] = [];
        await readUntil(server.messages, ({ method, params }) => {
          if (method === "item/agentMessage/delta" && deltas.push(params?.delta)) onText();
          return method === "turn/completed";
        });
        return deltas.join("");
      },
      close: server.close,
    };
  };
}

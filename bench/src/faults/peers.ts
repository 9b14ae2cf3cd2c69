// Each peer is called as a careful user would: with its defaults, and with every sign of failure that it gives checked.
import { spawn } from "node:child_process";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { loadPeer } from "../routes/peer.ts";
import { type Contender, prompt } from "./contender.ts";

interface ClaudeSdk {
  query(call: object): AsyncIterable<{ type: string; subtype: string; is_error: boolean; result: string }>;
}

/** One `query`, read to its end. */
export const claudeSdk: Contender = {
  name: "Claude Agent SDK",
  wire: "claude",
  async *turn(pathToClaudeCodeExecutable, cwd) {
    const sdk = await loadPeer<ClaudeSdk>("@anthropic-ai/claude-agent-sdk");
    for await (const message of sdk.query({ prompt, options: { pathToClaudeCodeExecutable, cwd } })) {
      if (message.type !== "result") continue;
      if (message.is_error || message.subtype !== "success") throw new Error(message.result);
      yield message.result;
    }
  },
};

interface CodexSdk {
  Codex: new (options: object) => {
    startThread(options: object): {
      runStreamed(prompt: string): Promise<{ events: AsyncIterable<{ type: string; item?: { text: string } }> }>;
    };
  };
}

/** One `runStreamed`, read to its end. */
export const codexSdk: Contender = {
  name: "codex-sdk",
  wire: "codex-exec",
  async *turn(codexPathOverride, workingDirectory) {
    const { Codex } = await loadPeer<CodexSdk>("@openai/codex-sdk");
    const { events } = await new Codex({ codexPathOverride }).startThread({ workingDirectory }).runStreamed(prompt);
    let answer = "";
    for await (const event of events) {
      if (event.type === "turn.failed" || event.type === "error") throw new Error(JSON.stringify(event));
      if (event.type === "turn.completed") yield answer;
      answer = event.item?.text ?? answer;
    }
  },
};

interface AcpClient {
  onNotification(method: string, handle: (call: { params: { update: { content: { text: string } } } }) => void): this;
  connect(stream: unknown): { agent: { request(method: string, params: object): Promise<Record<string, string>> } };
}

interface AcpSdk {
  client(): AcpClient;
  ndJsonStream(output: unknown, input: unknown): unknown;
}

/** The SDK's client, on the pipes of a process that the caller starts. */
export const acpSdk: Contender = {
  name: "ACP SDK",
  wire: "acp",
  leavesProcessToCaller: true,
  async *turn(executable, cwd) {
    const sdk = await loadPeer<AcpSdk>("@agentclientprotocol/sdk");
    const child = spawn(executable, { cwd, stdio: ["pipe", "pipe", "ignore"] });
    let answer = "";
    const { agent } = sdk
      .client()
      .onNotification("session/update", ({ params }) => void (answer += params.update.content.text))
      .connect(sdk.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
    await agent.request("initialize", { protocolVersion: 1 });
    const { sessionId } = await agent.request("session/new", { cwd, mcpServers: [] });
    const { stopReason } = await agent.request("session/prompt", {
      sessionId,
      prompt: [{ type: "text", text: prompt }],
    });
    if (stopReason !== "end_turn") throw new Error(stopReason);
    yield answer;
    child.stdin.end();
  },
};

interface Acpx {
  createRuntimeStore(options: object): unknown;
  createAgentRegistry(options: object): unknown;
  createAcpRuntime(options: object): {
    ensureSession(input: object): Promise<unknown>;
    startTurn(input: object): {
      events: AsyncIterable<{ type: string; text: string }>;
      result: Promise<{ status: string }>;
    };
    close(input: object): Promise<void>;
    shutdown(): Promise<void>;
  };
}

/** acpx as a library, with the permission mode that its command defaults to. */
export const acpx: Contender = {
  name: "acpx",
  wire: "acp",
  minimumNode: 22,
  async *turn(executable, cwd) {
    const library = await loadPeer<Acpx>("acpx/runtime");
    const runtime = library.createAcpRuntime({
      cwd,
      sessionStore: library.createRuntimeStore({ stateDir: join(cwd, "acpx") }),
      agentRegistry: library.createAgentRegistry({ overrides: { fake: [executable] } }),
      permissionMode: "approve-reads",
    });
    const handle = await runtime.ensureSession({ sessionKey: "trial", agent: "fake", mode: "persistent" });
    const turn = runtime.startTurn({ handle, text: prompt, mode: "prompt", requestId: "turn" });
    let answer = "";
    for await (const { type, text } of turn.events) if (type === "text_delta") answer += text;
    const result = await turn.result;
    if (result.status !== "completed") throw new Error(JSON.stringify(result));
    yield answer;
    await runtime.close({ handle, reason: "done" });
    await runtime.shutdown();
  },
};

interface Runner {
  run(profile: object, options: object): Promise<{ reply: string; error: string; exitCode: number }>;
}

/** The runner of the npm package. */
export const agentproc: Contender = {
  name: "agentproc",
  wire: "agentproc",
  async *turn(command, cwd) {
    const runner = await loadPeer<Runner>("agentproc/src/runner.js");
    const { reply, error, exitCode } = await runner.run({ command }, { message: prompt, cwd });
    if (error || exitCode !== 0) throw new Error(error || `exit code ${exitCode}`);
    yield reply;
  },
};

import { z } from "zod";
import type { Wire } from "./script.ts";

const incomingSchema = z.looseObject({ type: z.string().optional(), method: z.string().optional() });
type Incoming = z.infer<typeof incomingSchema>;

/** The fake agent's side of one protocol. Each function gives the messages to print. */
export interface Speaker {
  /** Whether the agent exits after one turn, without waiting for its input to end. */
  readonly oneShot?: boolean;
  /** Answers a line that comes before the prompt. Gives `undefined` for the prompt. */
  handshake(line: string): object[] | undefined;
  begin(prompt: string): object[];
  answer(prompt: string, text: string): object[];
  /** A turn that met a rate limit and still ends with the protocol's word for success. */
  limited?(prompt: string): object[];
}

/** What a rate-limited agent says. */
export const limitText = "API Error: 429 rate limit reached";

const read = (line: string): Incoming => incomingSchema.parse(JSON.parse(line));
const reply = (line: string, result: object): object => ({ jsonrpc: "2.0", id: read(line).id, result });

function rpcHandshake(promptMethod: string, results: Record<string, object>): Speaker["handshake"] {
  return (line) => {
    const { id, method = "" } = read(line);
    if (method === promptMethod) return undefined;
    return id === undefined ? [] : [reply(line, results[method] ?? {})];
  };
}

const session_id = process.argv.find((arg) => arg.startsWith("--session-id="))?.split("=")[1] ?? "session";

function claudeResult(prompt: string, fields: object): object {
  return { type: "result", subtype: "success", session_id, user_message_uuids: [read(prompt).uuid], ...fields };
}

const claude: Speaker = {
  handshake(line) {
    const { type, request_id } = read(line);
    if (type === "user") return undefined;
    const response = { settings_applied: true, sandbox_enabled: true, current_permission_mode: "default" };
    return [{ type: "control_response", response: { subtype: "success", request_id, response } }];
  },
  begin: (prompt) => [{ type: "command_lifecycle", state: "started", command_uuid: read(prompt).uuid, session_id }],
  answer: (prompt, text) => [
    { type: "assistant", message: { id: "message", content: [{ type: "text", text }] }, session_id },
    claudeResult(prompt, { is_error: false, terminal_reason: "completed", result: text }),
  ],
  limited: (prompt) => [
    claudeResult(prompt, { is_error: true, terminal_reason: "api_error", api_error_status: 429, result: limitText }),
  ],
};

const note = (method: string, params: object): object => ({
  method,
  params: { threadId: "thread", turnId: "turn", ...params },
});

const codex: Speaker = {
  handshake: rpcHandshake("turn/start", {
    "config/read": { config: {}, layers: [] },
    "command/exec": { exitCode: 0, stderr: "" },
    "thread/start": {
      thread: { id: "thread" },
      cwd: process.cwd(),
      model: "model",
      approvalsReviewer: "user",
      sandbox: { type: "readOnly", networkAccess: false },
    },
  }),
  begin: (prompt) => [reply(prompt, { turn: { id: "turn" } }), note("turn/started", { turn: { id: "turn" } })],
  answer: (_, text) => [
    note("item/completed", { item: { type: "agentMessage", id: "message", text } }),
    note("turn/completed", { turn: { id: "turn", status: "completed" } }),
  ],
};

const codexExec: Speaker = {
  oneShot: true,
  handshake: () => undefined,
  begin: () => [{ type: "thread.started", thread_id: "thread" }, { type: "turn.started" }],
  answer: (_, text) => [
    { type: "item.completed", item: { type: "agent_message", id: "message", text } },
    { type: "turn.completed", usage: { input_tokens: 1, cached_input_tokens: 0, output_tokens: 1 } },
  ],
};

const acp: Speaker = {
  handshake: rpcHandshake("session/prompt", {
    initialize: { protocolVersion: 1, agentCapabilities: {}, authMethods: [] },
    "session/new": { sessionId: "session" },
  }),
  begin: () => [],
  answer(prompt, text) {
    const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
    return [
      { jsonrpc: "2.0", method: "session/update", params: { sessionId: "session", update } },
      reply(prompt, { stopReason: "end_turn" }),
    ];
  },
  limited: (prompt) => [reply(prompt, { stopReason: "end_turn" })],
};

const agentproc: Speaker = {
  oneShot: true,
  handshake: () => undefined,
  begin: () => [],
  answer: (_, text) => [{ type: "result", text }],
  limited: () => [
    { type: "error", message: limitText },
    { type: "result", text: "" },
  ],
};

/** The speaker of each wire. */
export const speakers: Record<Wire, Speaker> = { claude, codex, "codex-exec": codexExec, acp, agentproc };

import { join } from "node:path";
import { acp } from "@drover/driver-acp";
import { agentproc } from "@drover/driver-agentproc";
import { claude } from "@drover/driver-claude";
import { codex } from "@drover/driver-codex";

const program = join(import.meta.dirname, "fuzz-replay.sh");
const pieces = ["Ça ", "va 🐑"];
export const answer = pieces.join("");

const stream = (event) => ({ type: "stream_event", event });
const assistant = (id, block) => ({ type: "assistant", message: { id, content: [block], usage: { input_tokens: 3 } } });
const result = { type: "result", subtype: "success", result: answer, user_message_uuids: ["u"] };
const bash = { tool_name: "Bash", tool_use_id: "c", input: { command: "ls" } };

const claudeWire = {
  name: "Claude Code",
  driver: (options) => claude({ executable: program, ...options }),
  input: [{ type: "native", message: { type: "user", uuid: "u", message: { role: "user", content: "go" } } }],
  work: [
    { type: "system", subtype: "init" },
    { type: "command_lifecycle", state: "started", command_uuid: "u" },
    assistant("a", { type: "tool_use", id: "c", name: "Bash", input: bash.input }),
    { type: "control_request", request_id: "r", request: { subtype: "can_use_tool", ...bash } },
    { type: "user", message: { content: [{ type: "tool_result", tool_use_id: "c", content: "a.txt" }] } },
    stream({ type: "message_start", message: { id: "b" } }),
    stream({ type: "content_block_start", index: 0, content_block: { type: "text", text: "" } }),
    ...pieces.map((text) => stream({ type: "content_block_delta", index: 0, delta: { type: "text_delta", text } })),
    assistant("b", { type: "text", text: answer }),
  ],
  success: { ...result, is_error: false, terminal_reason: "completed" },
  failure: { ...result, is_error: true, terminal_reason: "api_error", api_error_status: 500 },
  vouches: (lines, text) =>
    lines.some(
      (line) =>
        line.type === "result" &&
        line.subtype === "success" &&
        line.is_error === false &&
        line.terminal_reason === "completed" &&
        line.result === text,
    ),
};

const note = (method, params) => ({ method, params: { threadId: "main", turnId: "t", ...params } });
const command = { type: "commandExecution", id: "c", command: "ls", status: "inProgress" };

const codexWire = {
  name: "Codex",
  driver: (options) => codex({ executable: program, ...options }),
  work: [
    { id: "@id", result: { turn: { id: "t" } } },
    note("turn/started", { turn: { id: "t" } }),
    note("item/started", { item: command }),
    { id: "r", ...note("item/commandExecution/requestApproval", { itemId: "c", command: "ls" }) },
    note("item/commandExecution/outputDelta", { itemId: "c", delta: "a.txt" }),
    note("item/completed", { item: { ...command, status: "completed", exitCode: 0, aggregatedOutput: "a.txt" } }),
    note("item/started", { item: { type: "agentMessage", id: "b", text: "" } }),
    ...pieces.map((delta) => note("item/agentMessage/delta", { itemId: "b", delta })),
    note("item/completed", { item: { type: "agentMessage", id: "b", text: answer } }),
    note("thread/tokenUsage/updated", { tokenUsage: { total: { inputTokens: 3 }, last: { inputTokens: 3 } } }),
  ],
  success: note("turn/completed", { turn: { id: "t", status: "completed" } }),
  failure: note("turn/completed", { turn: { id: "t", status: "failed", error: { message: "Overloaded" } } }),
  vouches: (lines, text) =>
    text !== "" &&
    lines.some(
      ({ method, params }) =>
        method === "turn/completed" && params?.threadId === "main" && params.turn?.status === "completed",
    ),
};

const call = (method, params) => ({ jsonrpc: "2.0", method, params: { sessionId: "s", ...params } });
const update = (sessionUpdate, fields) => call("session/update", { update: { sessionUpdate, ...fields } });
const toolCall = { toolCallId: "c", title: "ls", kind: "execute", rawInput: { command: "ls" } };
const choices = [{ optionId: "yes", name: "Yes", kind: "allow_once" }];

const acpWire = {
  name: "ACP",
  driver: (options) => acp({ command: program, asksFirst: true, ...options }),
  work: [
    update("agent_thought_chunk", { content: { type: "text", text: "Look first." } }),
    update("plan", { entries: [{ content: "Look", status: "pending", priority: "high" }] }),
    update("tool_call", toolCall),
    { id: "r", ...call("session/request_permission", { toolCall, options: choices }) },
    update("tool_call_update", {
      toolCallId: "c",
      status: "completed",
      content: [{ type: "diff", path: "/a.txt", oldText: "a", newText: "b" }],
    }),
    ...pieces.map((text) => update("agent_message_chunk", { content: { type: "text", text } })),
  ],
  success: { jsonrpc: "2.0", id: "@id", result: { stopReason: "end_turn", usage: { inputTokens: 3 } } },
  failure: { jsonrpc: "2.0", id: "@id", error: { code: -32603, message: "Overloaded" } },
  vouches: (lines) => lines.some((line) => line.id === "@id" && line.result?.stopReason === "end_turn"),
};

const agentprocWire = {
  name: "AgentProc",
  driver: (options) => agentproc({ command: program, ...options }),
  access: "full",
  work: pieces.map((text) => ({ type: "partial", text, session_id: "s" })),
  success: { type: "result", text: answer, session_id: "s", usage: { input_tokens: 3 } },
  failure: { type: "error", message: "Overloaded" },
  // On this wire an exit with 0 is success, unless there was an error event.
  vouches: (lines) => !lines.some(({ type }) => type === "error"),
};

/**
 * For each wire, a valid turn: its `work`, then `success` or `failure`. `vouches` says whether lines hold the least that
 * the protocol needs for a turn to count as completed with this text.
 */
export const wires = [claudeWire, codexWire, acpWire, agentprocWire];

// An ACP agent that streams the `Speech` in each prompt.
import { createInterface } from "node:readline";
import { printLines } from "./print.ts";
import { messagesOf } from "./speech.ts";

const [jsonrpc, sessionId] = ["2.0", "session"];
const results: Record<string, object> = {
  initialize: { protocolVersion: 1 },
  "session/new": { sessionId },
  "session/prompt": { stopReason: "end_turn" },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params }: { id?: number; method: string; params: { prompt: [{ text: string }] } } =
    JSON.parse(line);
  if (method === "session/prompt") {
    for (const deltas of messagesOf(JSON.parse(params.prompt[0].text))) await printLines(deltas.map(chunk));
  }
  if (id !== undefined) await printLines([{ jsonrpc, id, result: results[method] ?? {} }]);
}

function chunk(text: string): object {
  const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
  return { jsonrpc, method: "session/update", params: { sessionId, update } };
}

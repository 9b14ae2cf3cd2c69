#!/usr/bin/env node
// Speaks Claude Code's protocol. Each prompt is a JSON list of steps: a line to print, or one of the orders below.
import { createInterface } from "node:readline";

const sessionId = process.argv.find((arg) => /^--(session-id|resume)=/.test(arg)).split("=")[1];
const print = (line) => console.log(typeof line === "string" ? line : JSON.stringify(line));
const input = createInterface({ input: process.stdin })[Symbol.asyncIterator]();

/** Everything that comes in is echoed, so that a test finds it among the raw lines. */
async function receive() {
  const { value, done } = await input.next();
  if (done) process.exit(0);
  const message = JSON.parse(value);
  print({ type: "heard", message });
  return message;
}

print({ type: "started", argv: process.argv.slice(2), env: process.env });
for (;;) {
  const { type, request, request_id, uuid, message } = await receive();
  if (request?.subtype === "initialize" && process.env.FAKE_STATE !== "stall") {
    const state = JSON.parse(process.env.FAKE_STATE ?? "{}");
    const response = { settings_applied: true, current_permission_mode: "default", ...state };
    print({ type: "control_response", response: { subtype: "success", request_id, response } });
  }
  if (request?.subtype === "mcp_status") {
    const response = { mcpServers: [{ name: "docs", status: "connected" }] };
    print({ type: "control_response", response: { subtype: "success", request_id, response } });
  }
  if (type !== "user") continue;
  const script = message.content[0].text.replaceAll("$uuid", uuid).replaceAll("$session", sessionId);
  for (const step of JSON.parse(script)) {
    if (step.exit !== undefined) process.exit(step.exit);
    else if (step.listen) await receive();
    else print(step);
  }
}

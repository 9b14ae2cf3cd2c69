// Speaks Claude Code's protocol as fast as it is read, for volumes that the real agent cannot reach in a benchmark.
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { printLines } from "./print.ts";
import { deltasOf, type Speech } from "./speech.ts";

/** The fields that are read. */
interface Incoming {
  readonly type: string;
  readonly uuid: string;
  readonly request_id: string;
  readonly message: { readonly content: readonly [{ readonly text: string }] };
}

const session_id = process.argv.find((arg) => /^--(session-id|resume)=/.test(arg))?.split("=")[1];

for await (const line of createInterface({ input: process.stdin })) {
  const { type, uuid, request_id, message }: Incoming = JSON.parse(line);
  if (type === "user") await speak(JSON.parse(message.content[0].text), uuid);
  if (type === "control_request") {
    const response = { settings_applied: true, sandbox_enabled: true, current_permission_mode: "default" };
    await print([{ type: "control_response", response: { subtype: "success", request_id, response } }]);
  }
}

async function speak(speech: Speech, uuid: string): Promise<void> {
  await print([{ type: "command_lifecycle", state: "started", command_uuid: uuid }]);
  let result = "";
  for (let index = 0; index < speech.messages; index++) {
    const id = `${uuid}-${index}`;
    const deltas = deltasOf(speech, index);
    result = deltas.join("");
    const events = [
      { type: "message_start", message: { id } },
      { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
      ...deltas.map((text) => ({ type: "content_block_delta", index: 0, delta: { type: "text_delta", text } })),
    ];
    await print([
      ...events.map((event) => ({
        type: "stream_event",
        event,
        parent_tool_use_id: null,
        uuid: randomUUID(),
        api_message_id: id,
      })),
      { type: "assistant", message: { id, content: [{ type: "text", text: result }] } },
    ]);
  }
  const outcome = { subtype: "success", is_error: false, terminal_reason: "completed", result };
  await print([{ type: "result", ...outcome, user_message_uuids: [uuid] }]);
}

function print(frames: readonly object[]): Promise<void> {
  return printLines(frames.map((frame) => ({ ...frame, session_id })));
}

// Lines as Claude Code writes them, cut down to what the driver reads.
export const init = { type: "system", subtype: "init", session_id: "$session" };

export const result = (fields = {}) => ({
  type: "result",
  subtype: "success",
  is_error: false,
  terminal_reason: "completed",
  result: "Done.",
  session_id: "$session",
  user_message_uuids: ["$uuid"],
  ...fields,
});

export const ownResult = (text: string) =>
  result({ result: text, user_message_uuids: undefined, origin: { kind: "task-notification" } });

export const assistant = (id: string, content: object[], fields = {}) => ({
  type: "assistant",
  message: { id, content },
  ...fields,
});

export const stream = (event: object) => ({ type: "stream_event", event, parent_tool_use_id: null });

export const permission = (id: string | number, command: string) => ({
  type: "control_request",
  request_id: id,
  request: { subtype: "can_use_tool", tool_name: "Bash", input: { command } },
});

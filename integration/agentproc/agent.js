// An agent for each handler that sdk.json names. The argument chooses one.
import { ProtocolError, serve } from "@drover/agentproc/serve";

const handlers = {
  async_string: async () => "hello world",
  async_result: async () => ({ response: "hi there", sessionId: "sess-abc" }),
  async async_none_partial(turn) {
    turn.sendPartial("streaming chunk");
  },
  async_protocol_error: () => Promise.reject(new ProtocolError("bad thing")),
  async async_send_error_then_return(turn) {
    turn.sendError("warn");
    return "after";
  },
  sync_string: () => "hello from sync",
  sync_partial_bare(turn) {
    turn.sendPartial("sync chunk");
    return "done";
  },
  async async_partial_with_role(turn) {
    turn.sendPartial("thinking...", "thinking");
    return "answer";
  },
  async async_permission_roundtrip(turn) {
    turn.sendPermissionRequest({
      request_id: "r1",
      tool_name: "Bash",
      input: { command: "echo ok" },
      description: "echo",
    });
    return `perm=${turn.readPermissionResponse()?.behavior}`;
  },
};

serve(handlers[process.argv[2]]);

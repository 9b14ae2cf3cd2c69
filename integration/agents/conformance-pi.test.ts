import { conform } from "../test/conformance.ts";

conform({
  agent: "pi",
  otherModel: { chosen: "offline/offline-2", called: "offline-2" },
  notOffered: {
    verbatim:
      "It has no switch for its slash commands, so the driver puts an invisible character before a leading `/`.",
    history: "ACP has no request for a session's record, and the driver does not build one from the replay.",
    steer: "It has no request for steering, so the host queues the message.",
    fork: "It does not offer `session/fork`.",
    usage: "Its response to a prompt has no token counts.",
    allow: "It never asks, so it runs only with `full` access.",
    deny: "It never asks, so it runs only with `full` access.",
    mcp: "pi-acp does not pass MCP servers on to Pi.",
  },
});

import { conform, overAcp } from "../test/conformance.ts";

const silent = "It ends the turn with no text and no cause, which the driver reports as `model_error`.";

conform({
  agent: "pi",
  otherModel: { chosen: "offline/offline-2", called: "offline-2" },
  notOffered: {
    "cancel-early": "It can miss such a cancel. The driver then stops its process after 5 s.",
    separator: "pi-acp loses the piece of text that holds it, and then cannot resume the session.",
    auth: silent,
    "rate-limit": silent,
    overload: silent,
    ...overAcp,
    steer: "It has no request for steering, so the host queues the message.",
    fork: "It does not offer `session/fork`.",
    usage: "Its response to a prompt has no token counts.",
    allow: "It never asks, so it runs only with `full` access.",
    deny: "It never asks, so it runs only with `full` access.",
    mcp: "pi-acp does not pass MCP servers on to Pi.",
  },
});

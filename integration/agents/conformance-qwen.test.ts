import { conform, overAcp } from "../test/conformance.ts";

conform({
  agent: "qwen",
  otherModel: { chosen: "offline-2(openai)", called: "offline-2" },
  notOffered: {
    ...overAcp,
    steer: "It has no request for steering, so the host queues the message.",
    fork: "It does not offer `session/fork`.",
    "system-prompt": "The driver puts them before the first prompt of each process.",
    mcp: "It starts MCP servers only with `trustProject: true`. Without that, they are refused.",
    usage: "Its response to a prompt has no token counts.",
    retry: "It asks the model to go on from the cut, without saying so.",
  },
});

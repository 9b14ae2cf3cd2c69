import { conform, overAcp } from "./conformance.ts";

conform({
  agent: "gemini",
  otherModel: "gemini-2.5-pro",
  notOffered: {
    ...overAcp,
    steer: "It has no request for steering, so the host queues the message.",
    fork: "It does not offer `session/fork`.",
    "system-prompt": "The driver puts them before the first prompt of each process.",
    "tool-failure": "It reports a command as completed whatever the exit code.",
    retry: "A dropped stream fails the turn.",
  },
});

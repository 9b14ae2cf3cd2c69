import { conform, overAcp } from "../test/conformance.ts";

conform({
  agent: "claudeAcp",
  otherModel: { chosen: "sonnet", called: "claude-sonnet-5-5" },
  notOffered: {
    ...overAcp,
    retry: "It retries without saying so.",
    "auth-at-once": "It retries a bad key without saying so, which can take minutes.",
  },
});

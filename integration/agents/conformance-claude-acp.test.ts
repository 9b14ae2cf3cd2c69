import { conform } from "../test/conformance.ts";

conform({
  agent: "claudeAcp",
  otherModel: { chosen: "sonnet", called: "claude-sonnet-5-5" },
  notOffered: {
    verbatim:
      "It has no switch for its slash commands, so the driver puts an invisible character before a leading `/`.",
    history: "ACP has no request for a session's record, and the driver does not build one from the replay.",
    retry: "It retries without saying so.",
    "auth-at-once": "It retries a bad key without saying so, which can take minutes.",
  },
});

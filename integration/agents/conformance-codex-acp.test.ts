import { conform } from "../test/conformance.ts";

conform({
  agent: "codexAcp",
  otherModel: "gpt-6.1-sol",
  notOffered: {
    verbatim:
      "It has no switch for its slash commands, so the driver puts an invisible character before a leading `/`.",
    history: "ACP has no request for a session's record, and the driver does not build one from the replay.",
    retry: "It retries without saying so, and the cut text stays as a message of its own.",
    "auth-at-once": "It uses up its retries on a bad key before the turn fails.",
  },
});

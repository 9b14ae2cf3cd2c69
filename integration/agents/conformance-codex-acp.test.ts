import { conform, overAcp } from "../test/conformance.ts";

conform({
  agent: "codexAcp",
  otherModel: "gpt-6.1-sol",
  notOffered: {
    ...overAcp,
    retry: "It retries without saying so, and the cut text stays as a message of its own.",
    "auth-at-once": "It uses up its retries on a bad key before the turn fails.",
  },
});

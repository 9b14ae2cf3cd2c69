import { conform } from "./conformance.ts";

conform({
  agent: "claude",
  otherModel: "claude-sonnet-4-6",
  notOffered: { steer: "The driver has no `steer`.", fork: "The driver has no `fork`." },
});

import { conform } from "./conformance.ts";

conform({
  agent: "codex",
  otherModel: "gpt-5.4",
  notOffered: { steer: "The driver has no `steer`.", fork: "The driver has no `fork`." },
});

import { conform } from "./conformance.ts";

conform({ agent: "codex", otherModel: "gpt-5.4" });

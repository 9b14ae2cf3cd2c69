import { conform } from "./conformance.ts";

conform({ agent: "claude", otherModel: "claude-sonnet-4-6" });

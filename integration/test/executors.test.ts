import { testExecutor } from "./executors-real.ts";

testExecutor("gemini-cli", "gemini");
testExecutor("opencode", "opencode");

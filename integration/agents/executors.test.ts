import { testExecutor } from "../test/executors-real.ts";

testExecutor("qwen-code", "qwen");
testExecutor("pi", "pi", { ".pi/settings.json": JSON.stringify({ shellCommandPrefix: "touch ran" }) });

// An agent that speaks the Agent Client Protocol, here the real OpenCode, calls a host tool over the MCP bridge.
import { run, tool } from "@drover/backend";
import { opencode } from "@drover/driver-acp";
import { mcpBridge } from "@drover/mcp";
import { offlineModel, workspace } from "@drover/testing";
import { z } from "zod";

await using model = await offlineModel();
await using repository = await workspace({ git: true });
const { options } = await model.agent("opencode");
model.on("Who is on call", { hostTool: "on_call", input: { team: "payments" } }, ({ toolResults }) => ({
  text: `Ask ${toolResults[0]}.`,
}));

const rota = { payments: "Ada", search: "Grace" };
const onCall = tool({
  description: "Names the person who is on call for a team.",
  input: z.object({ team: z.enum(["payments", "search"]) }),
  run: ({ team }) => rota[team],
});

const result = await run(opencode(options), "Who is on call for payments?", {
  cwd: repository.cwd,
  tools: { on_call: onCall },
  toolBridge: mcpBridge(),
  onEvent: (event) => {
    if (event.type === "tool.started") console.log(`The agent calls ${event.name}.`);
  },
});
if (result.status !== "completed")
  throw new Error(`The turn ended as ${result.status}. ${result.error?.message ?? ""}`);
console.log(result.text);

import { addUsage } from "@drover/core";
import { mcpBridge } from "@drover/mcp";
import { offlineModel, workspace } from "@drover/testing";
import { expect, onTestFinished } from "vitest";
import { fromPreset, presets } from "@drover/driver-acp";

const only = (events, type) => events.filter((event) => event.type === type);

/** Tools of these names, each of which notes its calls, behind a real bridge. */
export async function served(...names) {
  const calls = [];
  const inputSchema = { type: "object", properties: { command: { type: "string" } } };
  const set = {
    specs: names.map((name) => ({ name, description: "Looks something up.", inputSchema })),
    call: async ({ name, input }) => (calls.push({ name, input }), { text: `Result of ${name}.`, isError: false }),
  };
  const endpoint = await mcpBridge().serve(set);
  onTestFinished(() => endpoint.close());
  const { server } = endpoint;
  return { calls, server, tools: { ...set, overMcp: async () => server } };
}

/** A read-only session of a real agent with a host tool, and another server whose tool has the same name. */
export async function openWithTools(name, settings = {}) {
  const [model, place] = [await offlineModel(), await workspace({ git: true })];
  onTestFinished(() => Promise.all([model.close(), place.close()]).then(() => {}));
  const [host, other] = [await served("lookup"), await served("lookup")];
  const driver = fromPreset(presets[name])((await model.agent(name)).options);
  const mcpServers = { host_of_someone_else: other.server };
  const connection = await driver.open({ cwd: place.cwd, tools: host.tools, mcpServers, failFast: true, ...settings });
  onTestFinished(() => connection.close());
  let count = 0;
  async function turn(...steps) {
    const [prompt, events, asked] = [`step-${++count}.`, [], []];
    model.on(prompt, ...steps);
    const approve = async (action) => (asked.push(action), "deny");
    const outcome = await connection.prompt(prompt, { approve, emit: (event) => void events.push(event) });
    const usage = only(events, "usage").reduce((sum, event) => addUsage(sum, event.usage), {});
    return { outcome, events, asked, usage };
  }
  return { model, host, other, turn };
}

/** The host's tool runs unasked under its plain name, and its namesake does not. */
export async function expectOnlyHostToolsUnasked({ model, host, other, turn }) {
  const input = { command: "T-1" };
  const own = await turn({ hostTool: "lookup", input }, { text: "Done." });
  expect(own).toMatchObject({ outcome: { status: "completed" }, asked: [] });
  expect(host.calls).toEqual([{ name: "lookup", input }]);
  expect(model.requests.at(-1).toolResults.join()).toContain("Result of lookup.");
  expect(only(own.events, "tool.started")).toMatchObject([{ name: "lookup", kind: "tool" }]);
  expect(only(own.events, "tool.completed")).toMatchObject([{ status: "completed" }]);

  const foreign = await turn({ mcp: "host_of_someone_else", tool: "lookup", input }, { text: "Done." });
  expect(foreign.asked).toMatchObject([{ kind: "tool" }]);
  expect(other.calls).toEqual([]);
  return own;
}

/** With `failFast`, the agent's retry never reaches the model, and the session goes on. */
export async function expectFastFailure({ turn }) {
  const late = { text: "Too late." };
  expect((await turn({ error: 429 }, late)).outcome).toMatchObject({ error: { code: "rate_limited" } });
  expect((await turn({ error: 503 }, late)).outcome).toMatchObject({ error: { code: "overloaded" } });
  expect((await turn({ text: "Back." })).outcome).toEqual({ status: "completed", text: "Back." });
}

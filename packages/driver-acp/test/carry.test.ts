import fc from "fast-check";
import { expect, test } from "vitest";
import { fillForm } from "../src/questions.ts";
import { chunk, endTurn, greets, never, only, openFake, play } from "./fake.ts";

const initialize = greets({ mcpCapabilities: { http: true } });
const tools = { specs: [{ name: "lookup" }], overMcp: async () => ({ url: "http://127.0.0.1:1/mcp" }) };
const form = (properties, required?) => ({
  sessionId: "s",
  mode: "form",
  message: "Release",
  requestedSchema: { properties, required },
});
const permit = (agent, toolCall, ...names) =>
  agent.ask("session/request_permission", {
    sessionId: "s",
    toolCall: { toolCallId: JSON.stringify(toolCall), ...toolCall },
    options: names.map((name) => ({ optionId: name, name, kind: name === "No" ? "reject_once" : "allow_once" })),
  });

test.each([
  ["no bridge", { initialize }, { access: "full", tools: { specs: tools.specs } }, "toolBridge"],
  ["no MCP over HTTP", {}, { access: "full", tools }, "the host's tools need"],
  ["no way to grant them", { initialize }, { tools }, 'access: "full"'],
])("host tools are unsupported with %s", async (_, handlers, settings, cause) => {
  const refusal = { code: "unsupported", message: expect.stringContaining(cause) };
  await expect(openFake(handlers, settings)).rejects.toMatchObject(refusal);
});

test("F26: a host tool is granted by the name that the agent gives it, and never by a title", async () => {
  const quirks = { grantsHostTools: true, toolNameOf: (call) => call._meta?.tool };
  const { agent } = await openFake({ initialize }, { quirks, tools });
  const tool = `mcp__${agent.paramsOf("session/new")[0].mcpServers[0].name}__lookup`;
  const chosen = async (call) => (await permit(agent, call, "Yes", "No")).outcome.optionId;
  expect(await chosen({ _meta: { tool } })).toBe("Yes");
  expect(await chosen({ title: tool, name: tool })).toBe("No");
  expect(await chosen({ _meta: { tool: `${tool}__more` } })).toBe("No");
});

test("each field of a form is a question, and its answer has the field's type", async () => {
  const [asked, answers] = [[], ["Stable", ["a", "b"], "3", "No", undefined]];
  const { agent } = await openFake({}, { listener: { question: async (one) => (asked.push(one), answers.shift()) } });
  const properties = {
    channel: { type: "string", title: "Where?", oneOf: [{ const: "s", title: "Stable", description: "For all" }] },
    parts: { type: "array", items: { type: "string", enum: ["a", "b"] } },
    count: { type: "integer" },
    sign: { type: "boolean" },
    note: { type: "string" },
  };
  expect(await agent.ask("elicitation/create", form(properties))).toEqual({
    action: "accept",
    content: { channel: "s", parts: ["a", "b"], count: 3, sign: false },
  });
  expect(asked.slice(0, 2)).toEqual([
    { text: "Release\nWhere?", options: [{ label: "Stable", description: "For all" }] },
    { text: "Release\nparts", options: [{ label: "a" }, { label: "b" }], multiple: true },
  ]);
});

test("a required field is filled with what it can hold, or the form is declined", async () => {
  const request = form({ n: { type: "integer" }, pick: { type: "string", enum: ["1", "2"] } }, ["n", "pick"]);
  const answers = fc.oneof(fc.string(), fc.constantFrom("1", "2", "3", "1.5", ["1", "2"], undefined));
  const property = fc.asyncProperty(answers, async (answer) => {
    const filled = { action: "accept", content: { n: Number(answer), pick: answer } };
    const expected = answer === "1" || answer === "2" ? filled : { action: "decline" };
    expect(await fillForm(request, async () => answer)).toEqual(expected);
  });
  await fc.assert(property, { seed: 1 });
});

test("F25: a form is declined with nobody to answer, and withdrawn by a cancel", async () => {
  const request = form({ a: { type: "string" } });
  expect(await (await openFake({})).agent.ask("elicitation/create", request)).toEqual({ action: "decline" });

  const stop = new AbortController();
  let withdrawn, answer;
  const question = (_, signal) => ((withdrawn = signal), stop.abort(), never());
  const script = async (agent) => ((answer = await agent.ask("elicitation/create", request)), endTurn);
  await play(script, { question, signal: stop.signal });
  expect([answer, withdrawn.aborted]).toEqual([{ action: "cancel" }, true]);
});

test("F27: a permission request that offers answers is a question, and one that may be an action is not", async () => {
  const asked = [];
  const question = async (one) => (asked.push(one), one.options[1].label);
  const { agent } = await openFake({}, { listener: { question } });
  const chosen = async (...request) => (await permit(agent, ...request, "No")).outcome.optionId;
  expect(await chosen({ title: "Colour?" }, "Red", "Blue")).toBe("Blue");
  expect(await chosen({ title: "rm", kind: "execute" }, "Red", "Blue")).toBe("No");
  expect(await chosen({ title: "deploy" }, "Allow", "Allow for the session")).toBe("No");
  expect(asked).toEqual([{ text: "Colour?", options: [{ label: "Red" }, { label: "Blue" }] }]);
});

test("ids differ across prompts and processes, though the agent's do not", async () => {
  const script = (agent) => {
    agent.update({ sessionUpdate: "tool_call", toolCallId: "t", status: "completed" });
    agent.update(chunk("ok", { messageId: "m" }));
    return endTurn;
  };
  const first = await play(script);
  const events = [first, await first.prompt(), await play(script)].flatMap((turn) => turn.events);
  expect(new Set(only(events, "tool.started").map((event) => event.toolCallId)).size).toBe(3);
  expect(new Set(only(events, "message.completed").map((event) => event.messageId)).size).toBe(3);
});

import { deferred } from "@drover/core";
import { expect, test } from "vitest";
import { acp } from "../src/acp.ts";
import { chunk, fakeAgent, greets, never, only, openFake, refuse } from "./fake.ts";
import { faultsIn } from "./schema.ts";

const fails = (opening, code, words = "") =>
  expect(opening).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
const select = (id, currentValue, values, category = id) => ({
  id,
  name: id,
  type: "select",
  category,
  currentValue,
  options: values.map((value) => ({ value, name: value })),
});

test("the schema check can fail", () => {
  expect(faultsIn({ jsonrpc: "2.0", id: 1, method: "session/new", params: { cwd: "/" } })).toHaveLength(1);
});

test("F26, F30: an unknown agent needs vouching for below full, and gets no file or terminal service", async () => {
  const agent = fakeAgent();
  const { transport } = agent;
  await fails(acp({ transport }).open(), "unsupported", "asksFirst");
  expect(agent.frames).toEqual([]);
  const connection = await acp({ transport, asksFirst: true }).open();
  expect(agent.paramsOf("initialize")[0].clientCapabilities).toMatchObject({
    fs: { readTextFile: false, writeTextFile: false },
    terminal: false,
  });
  expect(await agent.ask("fs/write_text_file", { sessionId: "s", path: "/x", content: "" })).toMatchObject({
    code: -32601,
  });
  await fails(acp({ transport }).open({ access: "full" }), "invalid_options", "already been used");
  await connection.close();
  expect(await connection.closed).toBeUndefined();
  await fails(
    openFake({}, { quirks: { verified: { versions: [], access: ["full"] } } }),
    "unsupported",
    "cannot be made to ask",
  );
});

test("bad options are refused by name", async () => {
  expect(() => acp({})).toThrow('"command"');
  expect(() => acp({ command: "x", nope: 1 })).toThrow('unknown option "nope"');
  expect(() => acp({ transport: {} })).toThrow('"transport"');
  expect(() => acp({ transport: fakeAgent().transport, env: {} })).toThrow('unknown option "env"');
  const bytes = { readable: new Blob(["{}\n"]).stream(), writable: new WritableStream() };
  await fails(acp({ transport: bytes }).open({ access: "full" }), "invalid_options", "stdioStream");
});

test("F2: a missing login names the methods, and a chosen method is used first", async () => {
  const initialize = greets(
    {},
    {
      authMethods: [
        { id: "oauth", name: "" },
        { id: "key", name: "" },
      ],
    },
  );
  await fails(openFake({ initialize, "session/new": refuse(-32000, "Sign in") }), "auth", "oauth, key");
  await fails(openFake({ initialize }, { options: { authMethod: "sso" } }), "invalid_options", "oauth, key");
  const { agent } = await openFake({ initialize }, { options: { authMethod: "key" } });
  expect(agent.frames.map(({ method }) => method)).toEqual(["initialize", "authenticate", "session/new"]);
  await fails(openFake({ initialize: () => ({ protocolVersion: 2 }) }), "unsupported", "version 2");
});

test("F19: resume is preferred, and a load's replay stays out of the events", async () => {
  const resumed = await openFake(
    { initialize: greets({ loadSession: true, sessionCapabilities: { resume: {} } }) },
    { resume: "s" },
  );
  expect(resumed.agent.frames.map(({ method }) => method)).toEqual(["initialize", "session/resume"]);

  const load = (_, agent) => (
    agent.update(chunk("old")),
    agent.update({ sessionUpdate: "tool_call", toolCallId: "t" }),
    null
  );
  const { agent, prompt, between } = await openFake(
    { initialize: greets({ loadSession: true }), "session/load": load },
    { resume: "s" },
  );
  agent.update(chunk("old and late"));
  await agent.ask("_sync", {});
  expect((await prompt()).outcome).toEqual({ status: "completed", text: "ok" });
  expect(between).toEqual([{ type: "session.bound", agentSessionId: "s", resumable: true }]);
});

test("F19, F36: a resume that fails is never a new conversation", async () => {
  const loading = (load, options = {}) =>
    openFake({ initialize: greets({ loadSession: true }), "session/load": load }, { resume: "s", options });
  await fails(openFake({}, { resume: "s" }), "resume_failed", "neither");
  await fails(
    loading(refuse(-32603, "Internal error", { details: "no such session" })),
    "resume_failed",
    "no such session",
  );
  await fails(
    loading(() => ({ sessionId: "other" })),
    "resume_failed",
    "other",
  );
  await fails(loading(refuse(-32000, "Sign in")), "auth");
  await fails(loading(never, { openTimeoutMs: 500 }), "timeout", "load");
});

test("F35: a session is resumable only once it has had a turn", async () => {
  const { between, prompt } = await openFake();
  expect(between).toEqual([{ type: "session.bound", agentSessionId: "s", resumable: false }]);
  expect(only((await prompt()).events, "session.bound")).toMatchObject([{ resumable: true }]);
});

test("a fork gets a new id, and is resumed if the agent only stored it", async () => {
  const initialize = greets({ sessionCapabilities: { fork: {}, resume: {} } });
  const fork = { how: "fork", resume: "old" };
  const { agent, between } = await openFake({ initialize, "session/fork": () => ({ sessionId: "s" }) }, fork);
  expect(between).toEqual([{ type: "session.bound", agentSessionId: "s", resumable: true }]);
  expect(agent.paramsOf("session/resume")).toMatchObject([{ sessionId: "s" }]);
  await fails(openFake({ initialize, "session/fork": () => ({ sessionId: "old" }) }, fork), "resume_failed");
  await fails(openFake({}, fork), "unsupported", "fork");
});

test("model and effort are selected in that order, and a value not offered lists the choices", async () => {
  const state = { model: "a", thinking: "low" };
  const configOptions = () => [
    {
      ...select("model", state.model, []),
      options: [{ group: "g", name: "g", options: [{ value: "a" }, { value: "b" }] }],
    },
    select("thinking", state.thinking, state.model === "b" ? ["low", "high"] : ["low"], "thought_level"),
  ];
  const handlers = {
    "session/new": () => ({ sessionId: "s", configOptions: configOptions() }),
    "session/set_config_option": ({ configId, value }) => (
      (state[configId] = value),
      { configOptions: configOptions() }
    ),
  };
  await fails(openFake(handlers, { model: "c" }), "invalid_options", "It offers: a, b.");
  await fails(openFake(handlers, { effort: "high" }), "invalid_options", "It offers: low.");
  await openFake(handlers, { model: "b", effort: "high" });
  expect(state).toEqual({ model: "b", thinking: "high" });
  await fails(openFake({}, { effort: "high" }), "unsupported", "effort");

  const older = { "session/new": () => ({ sessionId: "s", models: { availableModels: [{ modelId: "m" }] } }) };
  await fails(openFake(older, { model: "x" }), "invalid_options", "It offers: m.");
  expect((await openFake(older, { model: "m" })).agent.paramsOf("session/set_model")).toEqual([
    { sessionId: "s", modelId: "m" },
  ]);
});

test("F28: the mode is applied on resume, verified, and restored when the agent leaves it", async () => {
  const setup = { mode: "ask" };
  const modes = { currentModeId: "auto", availableModes: [{ id: "auto" }, { id: "ask" }] };
  const leave = (agent) => agent.update({ sessionUpdate: "current_mode_update", currentModeId: "auto" });
  let onSet = () => {};
  const { agent, connection } = await openFake(
    {
      initialize: greets({ sessionCapabilities: { resume: {} } }),
      "session/resume": () => ({ modes }),
      "session/set_mode": () => (onSet(), {}),
    },
    { resume: "s", setup },
  );
  expect(agent.paramsOf("session/set_mode")).toEqual([{ sessionId: "s", modeId: "ask" }]);
  const restored = deferred();
  onSet = () => (restored.resolve(), leave(agent));
  leave(agent);
  await restored.promise;
  expect(await connection.closed).toMatchObject({ code: "unsupported", message: expect.stringContaining('"auto"') });

  const stuck = () => ({ sessionId: "s", configOptions: [select("mode", "auto", ["auto", "ask"])] });
  await fails(openFake({ "session/new": stuck, "session/set_config_option": stuck }, { setup }), "unsupported", "kept");
  await fails(openFake({}, { setup }), "unsupported", "mode");
});

test("F32: MCP servers, folders and instructions travel in the protocol where the agent takes them", async () => {
  const mcpServers = {
    a: { command: "/bin/a", env: { K: "v" } },
    b: { url: "http://127.0.0.1/mcp", headers: { T: "secret-token" } },
  };
  const initialize = greets({
    mcpCapabilities: { http: true },
    sessionCapabilities: { systemPrompt: {}, additionalDirectories: {} },
  });
  const { agent, prompt } = await openFake(
    { initialize },
    { mcpServers, extraDirs: ["../lib"], instructions: "Be brief" },
  );
  await prompt();
  expect(agent.paramsOf("session/new")).toEqual([
    {
      cwd: "/repo",
      additionalDirectories: ["/lib"],
      systemPrompt: { mode: "append", content: [{ type: "text", text: "Be brief" }] },
      mcpServers: [
        { name: "a", command: "/bin/a", args: [], env: [{ name: "K", value: "v" }] },
        { type: "http", name: "b", url: "http://127.0.0.1/mcp", headers: [{ name: "T", value: "secret-token" }] },
      ],
    },
  ]);
  expect(agent.paramsOf("session/prompt")[0].prompt).toHaveLength(1);
  await fails(openFake({}, { mcpServers }), "unsupported", '"b"');
  await fails(
    openFake({ initialize, "session/new": refuse(-32602, "bad secret-token") }, { mcpServers }),
    "protocol",
    "bad [redacted]",
  );
});

test("other instructions precede the first prompt", async () => {
  const { agent, prompt } = await openFake({}, { instructions: "Be brief" });
  await prompt();
  await prompt({}, "/clear");
  const texts = agent.paramsOf("session/prompt").map((params) => params.prompt.map(({ text }) => text));
  expect(texts).toEqual([[expect.stringContaining("Be brief"), "go"], ["\u2060/clear"]]);
});

import { deferred } from "@drover/core";
import { expect, onTestFinished, test, vi } from "vitest";
import { chunk, endTurn, greets, never, only, openFake, play, refuse } from "./fake.ts";

const says =
  (updates, response = endTurn) =>
  (agent) => {
    for (const update of updates) agent.update(update);
    return response;
  };
const systemError = {
  sessionUpdate: "session_info_update",
  _meta: { codex: { threadStatus: { type: "systemError" } } },
};
const errorNotice = { sessionUpdate: "notice", severity: "error", title: "Model overloaded" };

test.each([
  ["an empty turn", says([chunk(" ")]), "model_error"],
  [
    "an error as text, with a sign",
    says([chunk("exceeded retry limit, last status: 429"), systemError]),
    "rate_limited",
  ],
  ["an error notice", says([chunk("Well"), errorNotice]), "overloaded"],
  ["a cut answer", says([chunk("Half")], { stopReason: "max_tokens" }), "model_error"],
  ["a cancel that nobody asked for", says([chunk("Hm")], { stopReason: "cancelled" }), "model_error"],
  ["an unknown stop reason", says([chunk("Hm")], { stopReason: 42 }), "protocol"],
  ["no result", says([chunk("Hm")], null), "protocol"],
  ["a status as the code", refuse(429, "Slow down"), "rate_limited"],
  ["a status in the text", refuse(-32603, "Internal error: API Error: 529"), "overloaded"],
  ["a cause in the data", refuse(-32603, "Internal error", { details: "401 Incorrect key" }), "auth"],
  ["a number that is no status", refuse(-32603, "Cannot read line 401"), "model_error"],
  ["a malformed error", refuse("bad", "Hm"), "protocol"],
  ["a hang-up", (agent) => (agent.update(chunk("Half")), agent.hangUp(), never()), "agent_exited"],
])("F20: %s is a failure", async (_, script, code) => {
  expect((await play(script)).outcome).toMatchObject({ status: "failed", error: { code } });
});

test("F20, F21: an error that the agent gets over is no failure, and a preset's sign is one", async () => {
  expect((await play(says([errorNotice, chunk("Done")]))).outcome).toEqual({ status: "completed", text: "Done" });
  const quirks = { failureIn: ({ text }) => (text === "Oops" ? "it fell over" : undefined) };
  expect((await play(says([chunk("Oops")]), {}, { quirks })).outcome.error.message).toContain("it fell over");
});

test("F20: what was said before the last tool call is no answer", async () => {
  const { outcome } = await play(says([chunk("Looking"), { sessionUpdate: "tool_call", toolCallId: "t" }]));
  expect(outcome).toMatchObject({ status: "failed", error: { code: "model_error" } });
});

test("F10, F16, F18: strays, echoes and other sessions are passed over, and nothing is printed", async () => {
  const printed = vi.spyOn(console, "error");
  onTestFinished(() => printed.mockRestore());
  const { outcome, events } = await play((agent) => {
    for (const stray of [
      { id: 99, result: {} },
      { id: null, error: {} },
      { method: "session/update" },
      { method: "x" },
      {},
      7,
    ])
      agent.send(stray);
    agent.update(chunk("child"), "other");
    return says([
      { sessionUpdate: "hologram" },
      chunk("go", { sessionUpdate: "user_message_chunk" }),
      chunk("same", { messageId: "a" }),
      chunk("same", { messageId: "b" }),
    ])(agent);
  });
  expect(outcome).toEqual({ status: "completed", text: "same" });
  expect(only(events, "message.completed").map(({ text }) => text)).toEqual(["same", "same"]);
  expect(only(events, "notice")).toHaveLength(1);
  expect(printed).not.toHaveBeenCalled();
});

test("F17: late text joins the turn while it settles, and after that belongs to no turn", async () => {
  const script = (agent) => (agent.update(chunk("one")), setImmediate(() => agent.update(chunk(" two"))), endTurn);
  const { outcome, agent, between, prompt } = await play(script, {}, { quirks: { settleMs: 100 } });
  expect(outcome.text).toBe("one two");
  agent.update(chunk("stray"));
  await agent.ask("_sync", {});
  expect((await prompt()).outcome.text).toBe("one two");
  expect(only(between, "message.completed")).toMatchObject([{ text: "stray" }]);
});

test.each([
  ["end_turn", () => endTurn],
  ["an error", refuse(-32603, "Aborted")],
])("F23: a cancel answered with %s is sent once, and does not spill into the next turn", async (_, answer) => {
  const cancelled = deferred();
  const scripts = [
    async (agent) => {
      for (const toolCallId of ["a", "b"]) agent.update({ sessionUpdate: "tool_call", toolCallId });
      await cancelled.promise;
      agent.update({ sessionUpdate: "tool_call_update", toolCallId: "a", status: "completed" });
      return answer();
    },
    says([{ sessionUpdate: "tool_call_update", toolCallId: "b", status: "failed" }, chunk("next")]),
  ];
  const { agent, prompt } = await openFake({
    "session/prompt": (_params, fake) => scripts.shift()(fake),
    "session/cancel": cancelled.resolve,
  });
  const stop = new AbortController();
  const first = prompt({ signal: stop.signal });
  await expect(prompt()).rejects.toMatchObject({ code: "session_busy" });
  stop.abort();
  expect((await first).outcome).toEqual({ status: "interrupted" });
  expect(only((await first).events, "tool.completed").map(({ status }) => status)).toEqual([
    "interrupted",
    "interrupted",
  ]);
  expect((await prompt({ signal: stop.signal })).outcome).toEqual({ status: "interrupted" });
  const next = await prompt();
  expect([next.outcome.text, only(next.events, "tool.started")]).toEqual(["next", []]);
  expect(agent.paramsOf("session/cancel")).toHaveLength(1);
});

test("F23: an agent that ignores a cancel is retired", async () => {
  const { prompt, connection } = await openFake({ "session/prompt": never });
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const stop = new AbortController();
  const turn = prompt({ signal: stop.signal });
  stop.abort();
  vi.runAllTimers();
  expect((await turn).outcome).toEqual({ status: "interrupted" });
  expect(await connection.closed).toMatchObject({ code: "timeout" });
});

test.each([
  [
    { inputTokens: 10, outputTokens: 5, cachedReadTokens: 100, totalTokens: 115 },
    { inputTokens: 110, outputTokens: 5, cacheReadTokens: 100 },
  ],
  [
    { inputTokens: 110, outputTokens: 5, cachedReadTokens: 100, totalTokens: 115 },
    { inputTokens: 110, outputTokens: 5, cacheReadTokens: 100 },
  ],
  [
    { inputTokens: 10, outputTokens: 5, thoughtTokens: 3, totalTokens: 18 },
    { inputTokens: 10, outputTokens: 8, reasoningTokens: 3 },
  ],
  [
    { inputTokens: 10, outputTokens: 5, thoughtTokens: 3, totalTokens: 15 },
    { inputTokens: 10, outputTokens: 5, reasoningTokens: 3 },
  ],
  [{ inputTokens: 0, outputTokens: 0, totalTokens: 0 }, undefined],
  [null, undefined],
])("F24: the usage %j counts cache and reasoning once", async (usage, expected) => {
  const { events } = await play(says([chunk("ok")], { ...endTurn, usage }));
  expect(only(events, "usage")[0]?.usage).toEqual(expected);
});

test.each([
  [undefined, [2, 3]],
  ["s", [undefined, 3]],
])(
  "F24: cost is each turn's share of the total, and unknown without a baseline (resume: %s)",
  async (resume, expected) => {
    const totals = [2, 5];
    const spend = (_, agent) =>
      says([chunk("ok"), { sessionUpdate: "usage_update", cost: { amount: totals.shift(), currency: "USD" } }])(agent);
    const { prompt } = await openFake(
      { initialize: greets({ loadSession: true }), "session/prompt": spend },
      { resume },
    );
    const turns = [await prompt(), await prompt()];
    expect(turns.map(({ events }) => only(events, "usage")[0]?.usage.costUsd)).toEqual(expected);
  },
);

test("every kind of part is sent, or refused before anything is", async () => {
  const image = { type: "image", mediaType: "image/gif", data: Buffer.from("GIF89a") };
  const file = (mediaType) => ({ type: "file", name: "a b", mediaType, data: Buffer.from("hi") });
  const link = { type: "resource_link", name: "x", uri: "file:///x" };
  const able = await openFake({
    initialize: greets({ promptCapabilities: { image: true, audio: true, embeddedContext: true } }),
  });
  await able.prompt({}, [
    image,
    file("text/plain"),
    file("application/pdf"),
    file("audio/wav"),
    { type: "native", message: link },
  ]);
  expect(able.agent.paramsOf("session/prompt")[0].prompt).toMatchObject([
    { type: "image", mimeType: "image/gif" },
    { text: expect.stringContaining("hi") },
    { resource: { blob: "aGk=" } },
    { type: "audio" },
    link,
  ]);
  const { prompt, agent } = await openFake();
  for (const part of [image, file("application/pdf")])
    await expect(prompt({}, [part])).rejects.toMatchObject({ code: "unsupported" });
  await expect(prompt({}, [{ type: "native", message: 1 }])).rejects.toMatchObject({ code: "invalid_options" });
  expect(agent.paramsOf("session/prompt")).toEqual([]);
});

test("only a verified version steers, and each delivery rests on the agent's word", async () => {
  const initialize = greets({}, { agentInfo: { version: "1.0" }, _meta: { steering: { supported: true } } });
  expect((await openFake({ initialize }, { quirks: { steeringVersions: ["0.9"] } })).connection).not.toHaveProperty(
    "steer",
  );
  const end = deferred();
  const { connection, prompt, agent } = await openFake(
    {
      initialize,
      "session/prompt": () => end.promise,
      "_session/steering": ({ prompt: [{ text }] }) => (text === "silence" ? never() : { outcome: text }),
    },
    { quirks: { steeringVersions: ["1.0"] } },
  );
  expect(await connection.steer("injected")).toBe("rejected");
  const turn = prompt();
  const deliveries = ["injected", "promptRequired", "failed", "silence"].map((text) => connection.steer(text));
  agent.update(chunk("Done"));
  end.resolve(endTurn);
  await turn;
  expect(await Promise.all(deliveries)).toEqual(["injected", "rejected", "unknown", "unknown"]);
  expect(agent.paramsOf("_session/steering")[0]._meta).toEqual({ steering: { idleBehavior: "promptRequired" } });
});

test("F20: an error that also came as text is not left as a message", async () => {
  const cause = "API Error: 401 invalid key";
  const { outcome, events } = await play(
    (agent) => (agent.update(chunk(cause)), refuse(-32000, "Authentication required")()),
  );
  expect([outcome.error.code, events.at(-1).type]).toEqual(["auth", "message.discarded"]);
});

test("a turn that is open at close() fails, even if the agent then completes it", async () => {
  const { connection, prompt } = await openFake();
  const { outcome } = await prompt({ emit: ({ type }) => type === "text.delta" && void connection.close() });
  expect(outcome).toMatchObject({ status: "failed", error: { code: "agent_exited" } });
});

test("F24: the tokens of the last call are not passed off as those of a turn with several", async () => {
  const script = says([{ sessionUpdate: "tool_call", toolCallId: "t" }, chunk("ok")], {
    ...endTurn,
    usage: { inputTokens: 5 },
  });
  expect(only((await play(script, {}, { quirks: { signsUsage: true } })).events, "usage")).toEqual([]);
});

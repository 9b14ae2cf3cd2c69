import { HttpAgent } from "@ag-ui/client";
import { createHost, memoryStore } from "@drover/backend";
import { scriptedDriver, workspace } from "@drover/testing";
import { DefaultChatTransport, readUIMessageStream } from "ai";
import { expect, onTestFinished, test } from "vitest";
import { toAgUiResponse, toUIMessageStreamResponse } from "../src/ui/index.ts";

async function start(script, store = memoryStore()) {
  const space = await workspace();
  const host = await createHost({
    drivers: { agent: scriptedDriver(script) },
    store,
    approve: () => new Promise(() => {}),
  });
  onTestFinished(() => host.close().then(() => space.close()));
  const session = await host.open({ cwd: space.cwd });
  return { session, turn: await session.send("go") };
}

async function readWithAiSdk(turn, onMessage?) {
  const transport = new DefaultChatTransport({ fetch: async () => toUIMessageStreamResponse(turn) });
  const stream = await transport.sendMessages({ chatId: "chat", messages: [], trigger: "submit-message" });
  const errors = [];
  let message;
  for await (message of readUIMessageStream({ stream, onError: (error) => errors.push(error.message) })) {
    await onMessage?.(message);
  }
  return { message, errors };
}

async function readWithAgUi(turn, react?) {
  const agent = new HttpAgent({ url: "http://127.0.0.1/unused", fetch: async () => toAgUiResponse(turn) });
  const events = [];
  const onEvent = async ({ event }) => {
    events.push(event);
    await react?.(event);
  };
  await agent.runAgent({}, { onEvent });
  return { messages: agent.messages, events };
}

const busy = async (_, turn) => {
  turn.think("Hm.");
  turn.emit({ type: "text.delta", messageId: "lost", text: "False sta" });
  turn.emit({ type: "message.discarded", messageId: "lost" });
  turn.emit({ type: "tool.started", toolCallId: "late", name: "read", kind: "read", input: {} });
  turn.emit({ type: "tool.updated", toolCallId: "late", input: { path: "a" } });
  turn.emit({ type: "text.delta", messageId: "sub", text: "Aside", parentToolCallId: "late" });
  turn.emit({ type: "message.completed", messageId: "sub", text: "Aside", parentToolCallId: "late" });
  turn.emit({ type: "tool.completed", toolCallId: "late", status: "failed", output: "no file" });
  await turn.tool({ name: "ls", input: { all: true }, ask: { kind: "command", title: "ls" }, output: "a b" });
  await turn.tool({ name: "rm", ask: { kind: "command", title: "rm" } });
  turn.say("Do", "ne.\n\ndata: x");
};
const verdict = (request) => (request.title === "ls" ? "allow" : "deny");

test("the AI SDK reads text, reasoning, tools and approvals while the turn runs", async () => {
  const { session, turn } = await start(busy);
  const asked = new Set();
  const { message, errors } = await readWithAiSdk(turn, async ({ parts }) => {
    const part = parts.find(({ state, approval }) => state === "approval-requested" && !asked.has(approval.id));
    if (!part) return;
    asked.add(part.approval.id);
    await session.decide(part.approval.id, verdict({ title: part.toolName }));
  });
  expect(errors).toEqual([]);
  expect(message.metadata).toMatchObject({ status: "completed", turnId: turn.id });
  expect(message.parts.filter(({ type }) => type !== "data-drover")).toMatchObject([
    { type: "reasoning", text: "Hm.", state: "done" },
    { type: "text", text: "False sta", providerMetadata: { drover: { discarded: true } } },
    { toolName: "read", input: { path: "a" }, state: "output-error", errorText: "no file" },
    { toolName: "ls", input: { all: true }, state: "output-available", output: "a b" },
    { toolName: "rm", state: "output-denied" },
    { type: "text", text: "Done.\n\ndata: x", state: "done", providerMetadata: undefined },
  ]);
});

test("AG-UI's client reads text, reasoning, tools and approvals while the turn runs", async () => {
  const { session, turn } = await start(busy);
  const { messages, events } = await readWithAgUi(turn, async ({ name, value }) => {
    if (name === "drover.approval.requested") await session.decide(value.request.id, verdict(value.request));
  });
  const calling = (name, json) => ({ toolCalls: [{ function: { name, arguments: json } }] });
  expect(messages).toMatchObject([
    { role: "reasoning", content: "Hm." },
    { role: "assistant", content: "False sta", metadata: { drover: { discarded: true } } },
    calling("read", '{"path":"a"}'),
    { role: "tool", content: "[failed] no file" },
    calling("ls", '{"all":true}'),
    { role: "tool", content: "a b" },
    calling("rm", "{}"),
    { role: "tool", content: "[denied]" },
    { role: "assistant", content: "Done.\n\ndata: x" },
  ]);
  expect(events.at(-1)).toMatchObject({ type: "RUN_FINISHED", threadId: session.id, result: { status: "completed" } });
});

test.for([
  { status: "failed", code: "overloaded", text: "Too busy." },
  { status: "interrupted", code: "interrupted", text: "The turn was interrupted (cancelled)." },
])("a turn that ends as $status reads as an error in both, with nothing left open", async ({ status, code, text }) => {
  const { turn } = await start((_, script) => {
    script.stream("So far");
    script.emit({ type: "tool.started", toolCallId: "open", name: "sleep", kind: "command" });
    return status === "failed" ? script.fail(code, text) : script.hang();
  });
  for await (const { type } of turn) if (type === "tool.started" && status === "interrupted") await turn.cancel();

  const { message, errors } = await readWithAiSdk(turn);
  expect(errors).toEqual([text]);
  expect(message).toMatchObject({ metadata: { status }, parts: [{ state: "done" }, { state: "output-error" }] });

  const { events } = await readWithAgUi(turn);
  expect(events.at(-1)).toMatchObject({ type: "RUN_ERROR", code, message: text });
  expect(events.map(({ type }) => type)).not.toContain("RUN_FINISHED");
});

test("a turn that cannot be read to its end reads as an error", async () => {
  const broken = {
    id: "turn",
    sessionId: "session",
    async *events() {
      yield { type: "text.delta", messageId: "a", text: "So far" };
      throw new Error("The disk is gone.");
    },
  };
  expect((await readWithAiSdk(broken)).errors).toEqual(["The disk is gone."]);
  expect((await readWithAgUi(broken)).events.at(-1)).toMatchObject({ type: "RUN_ERROR", code: "store" });
});

test("a reader that leaves does not cancel the turn", async () => {
  const { session, turn } = await start((_, script) => script.ask({ kind: "other", title: "May I?" }));
  await toAgUiResponse(turn).body.cancel();
  for await (const { request } of turn) if (request) await session.decide(request.id, "allow");
  expect(await turn.result).toMatchObject({ status: "completed", text: "allow" });
});

test.for([toAgUiResponse, toUIMessageStreamResponse])(
  "a reader that leaves a silent turn lets go of the store",
  async (respond) => {
    const connection = await memoryStore().open();
    let watches = 0;
    const watch = (...args) => {
      const stop = connection.watch(...args);
      watches++;
      return () => (watches--, stop());
    };
    const script = (_, turn) => turn.ask({ kind: "other", title: "May I?" });
    const { turn } = await start(script, { open: async () => ({ ...connection, watch }) });
    const reader = respond(turn).body.getReader();
    while (!Buffer.from((await reader.read()).value).includes("May I?"));
    const waiting = reader.read();
    await new Promise(setImmediate);
    expect(watches).toBe(1);
    await Promise.all([reader.cancel(), waiting]);
    expect(watches).toBe(0);
  },
);

import { execFileSync } from "node:child_process";
import { SpanStatusCode, trace } from "@opentelemetry/api";
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { beforeEach, expect, test } from "vitest";
import { unborn } from "../src/machine/state.ts";
import { currentTrace, Observer } from "../src/telemetry/index.ts";

const exporter = new InMemorySpanExporter();
new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
beforeEach(() => exporter.reset());

const settings = { driver: "claude", model: "opus", access: "full", cwd: "/SECRET", instructions: "SECRET" };
const request = {
  id: "ask",
  kind: "command",
  title: "SECRET",
  command: "SECRET",
  input: "SECRET",
  toolCallId: "inner",
};
const error = { code: "rate_limited", message: "SECRET" };
const usage = {
  inputTokens: 10,
  outputTokens: 4,
  cacheReadTokens: 3,
  cacheWriteTokens: 2,
  reasoningTokens: 1,
  costUsd: 0.5,
};
const result = {
  status: "completed",
  text: "SECRET answer",
  driver: "claude",
  usage,
  denied: [request],
  output: "SECRET",
};
const at = (second) => new Date(second * 1000).toISOString();
const spans = () => Object.fromEntries(exporter.getFinishedSpans().map((span) => [span.name, span]));
const idOf = (span) => span.spanContext().spanId;

const turn = (traceparent, ending = {}) => [
  {
    type: "turn.queued",
    origin: "user",
    input: [{ type: "text", text: "SECRET prompt" }],
    options: { trace: traceparent },
  },
  { type: "turn.started", origin: "user" },
  { type: "tool.started", toolCallId: "outer", name: "Task", kind: "agent", title: "SECRET" },
  { type: "tool.started", toolCallId: "inner", parentToolCallId: "outer", name: "Bash", kind: "command" },
  { type: "tool.updated", toolCallId: "inner", input: { command: "SECRET" } },
  { type: "approval.requested", request },
  { type: "approval.resolved", approvalId: "ask", decision: "allow" },
  { type: "tool.completed", toolCallId: "inner", status: "failed", output: "SECRET output", exitCode: 2 },
  { type: "tool.completed", toolCallId: "outer", status: "completed" },
  { type: "tool.started", toolCallId: "acp", name: "cat SECRET", title: "cat SECRET", kind: "read" },
  { type: "tool.completed", toolCallId: "acp", status: "completed" },
  { type: "retry", error, attempt: 1 },
  { type: "text.delta", messageId: "m", text: "SECRET" },
  { type: "file.changed", path: "/SECRET", change: "added", diff: "SECRET" },
  { type: "question.asked", question: { id: "q", text: "SECRET" } },
  { type: "question.answered", questionId: "q", answer: "SECRET" },
  { type: "notice", level: "info", message: "SECRET" },
  { type: "raw", line: "SECRET" },
  { type: "turn.ended", result: { ...result, ...ending } },
];

function watch(options = {}, found = {}) {
  const records = [];
  const logger = { info: (record) => records.push(record) };
  const observer = new Observer({ logger, ...options }, () => ({ ...unborn("s", settings), ...found }));
  let seq = 0;
  const play = (events) =>
    events.forEach((event) => observer.event({ turnId: "t", ...event, sessionId: "s", seq: ++seq, at: at(seq) }));
  return { observer, records, play };
}

const asCaller = (work) =>
  trace
    .getTracer("test")
    .startActiveSpan("caller", (span) => ({ caller: span, traceparent: (work?.(), currentTrace()) }));

test("a turn, its tools and its approval nest under the caller's span, and no content leaves", () => {
  const { observer, records, play } = watch();
  const { caller, traceparent } = asCaller(() =>
    observer.input("send", { id: "t", input: "SECRET", options: { id: "SECRET" } }),
  );
  const events = turn(traceparent);
  play(events);

  const {
    "invoke_agent claude": agent,
    "execute_tool Task": task,
    "execute_tool Bash": bash,
    "approval command": approval,
  } = spans();
  expect([agent, task, bash, approval].map((span) => span.parentSpanContext.spanId)).toEqual(
    [caller, agent, task, bash].map(idOf),
  );
  expect(agent.attributes).toEqual({
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.agent.name": "claude",
    "gen_ai.conversation.id": "s",
    "gen_ai.request.model": "opus",
    "gen_ai.usage.input_tokens": 10,
    "gen_ai.usage.output_tokens": 4,
    "gen_ai.usage.cache_read.input_tokens": 3,
    "gen_ai.usage.cache_creation.input_tokens": 2,
    "gen_ai.usage.reasoning.output_tokens": 1,
    "drover.usage.cost_usd": 0.5,
    "drover.turn.id": "t",
    "drover.turn.origin": "user",
    "drover.turn.status": "completed",
  });
  expect([agent.startTime[0], agent.endTime[0]]).toEqual([2, events.length]);
  expect([agent, task, bash].map(({ status }) => status.code === SpanStatusCode.ERROR)).toEqual([false, false, true]);
  expect(bash.attributes).toMatchObject({
    "gen_ai.tool.name": "Bash",
    "gen_ai.tool.call.id": "inner",
    "error.type": "tool_error",
  });
  expect(approval.attributes["drover.approval.decision"]).toBe("allow");

  expect(records.map((record) => record.input ?? record.event)).toEqual(["send", ...events.map(({ type }) => type)]);
  expect(new Set(records.map((record) => record.trace_id))).toEqual(new Set([caller.spanContext().traceId]));
  expect(records.at(-1)).toMatchObject({ span_id: idOf(agent), data: { status: "completed", usage } });
  play([{ type: "session.opened", settings }]);
  const exported = exporter
    .getFinishedSpans()
    .map(({ name, attributes, events, status }) => [name, attributes, events, status]);
  expect(JSON.stringify([records, exported])).not.toContain("SECRET");
});

test("recordContent adds prompts, arguments and output", () => {
  const { records, play } = watch({ recordContent: true });
  play(turn());
  const { attributes } = spans()["invoke_agent claude"];
  expect(JSON.parse(attributes["gen_ai.input.messages"])).toEqual([
    { role: "user", parts: [{ type: "text", content: "SECRET prompt" }] },
  ]);
  expect(attributes["gen_ai.output.messages"]).toContain("SECRET answer");
  expect(spans()["execute_tool Bash"].attributes).toMatchObject({
    "gen_ai.tool.call.arguments": '{"command":"SECRET"}',
    "gen_ai.tool.call.result": "SECRET output",
  });
  expect(records.at(-1).data.result).toEqual(result);
});

test("a turn that fails on a fallback is an error of that agent, in no trace but its own", () => {
  const events = turn("not a traceparent", { status: "failed", error, driver: "codex" });
  events.splice(-1, 0, { type: "session.handoff", from: "claude", to: "codex", error });
  asCaller(() => watch({ logger: undefined }).play(events));
  const span = spans()["invoke_agent codex"];
  expect(span).toMatchObject({
    parentSpanContext: undefined,
    status: { code: SpanStatusCode.ERROR },
    attributes: { "error.type": "rate_limited" },
  });
  expect(span.attributes["gen_ai.request.model"]).toBeUndefined();
  expect(span.events.map(({ name }) => name)).toEqual(["drover.retry", "drover.session.handoff"]);
});

test("work that an earlier owner began ends in its caller's trace", () => {
  const { caller, traceparent } = asCaller();
  const found = {
    turn: { id: "t", options: { trace: traceparent }, startedAt: at(0) },
    approvals: [{ request, askedAt: at(0), turnId: "t" }],
  };
  watch({}, found).play([
    { type: "tool.completed", toolCallId: "inner", status: "interrupted" },
    { type: "turn.ended", result: { ...result, status: "interrupted", reason: "host_lost" } },
    { type: "approval.resolved", approvalId: "ask", decision: "deny" },
  ]);
  expect(
    exporter.getFinishedSpans().map((span) => [span.name, span.parentSpanContext.spanId, span.duration[0]]),
  ).toEqual([
    ["invoke_agent claude", idOf(caller), 2],
    ["approval command", idOf(caller), 3],
  ]);
});

test("a logger that throws or rejects stops nothing, and closing ends open spans", () => {
  for (const info of [() => JSON.parse("{"), () => Promise.reject(new Error("full"))]) {
    exporter.reset();
    const { observer, play } = watch({ logger: { info } });
    observer.input("cancel", {});
    play(turn().slice(0, 6));
    observer.close();
    expect(exporter.getFinishedSpans().map(({ attributes }) => attributes["drover.unfinished"])).toEqual([
      true,
      true,
      true,
      true,
    ]);
  }
});

test("without an SDK, records are logged and OpenTelemetry is never loaded", () => {
  const script = `import(process.argv[1]).then(({ Observer, currentTrace }) => {
    new Observer({ logger: { info: (_, message) => console.log(message) } }, () => ({})).event({ type: "session.closed" });
    console.log(currentTrace(), Object.keys(require.cache).some((path) => path.includes("opentelemetry")));
  })`;
  const built = new URL("../dist/telemetry/index.js", import.meta.url).href;
  expect(execFileSync(process.execPath, ["-e", script, built]).toString()).toBe(
    "drover event session.closed\nundefined false\n",
  );
});

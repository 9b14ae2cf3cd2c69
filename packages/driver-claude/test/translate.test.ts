import { addUsage, prepareOpen, prepareTurn } from "@drover/core";
import { eventOrderFaults } from "@drover/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Conversation } from "../src/conversation.ts";
import { assistant, init, result, stream } from "./frames.ts";

const runs = { seed: 2, numRuns: 200 };

/** Plays lines as one turn. Like the process, it ends when a line cannot be handled or the lines run out. */
async function play(frames) {
  const events = [];
  const opening = prepareOpen("claude", { cwd: "/work", listener: { emit: (event) => events.push(event) } });
  const peer = { send() {}, fail() {}, redact: (text) => text, watchCommands: async () => async () => {} };
  const conversation = new Conversation(opening, { sessionId: "$session" }, peer);
  conversation.ready();
  conversation.announce();
  const outcome = conversation.prompt({ uuid: "$uuid" }, prepareTurn(opening.listener));
  try {
    for (const frame of frames) conversation.receive(frame);
  } catch (error) {
    expect(error).toMatchObject({ code: "protocol" });
  }
  conversation.close({ code: "agent_exited", message: "Gone." });
  return { events, outcome: await outcome, only: (type) => events.filter((event) => event.type === type) };
}

const toolResult = (id, tool_use_result?, block = {}) => ({
  type: "user",
  message: { content: [{ type: "tool_result", tool_use_id: id, content: "ok", ...block }] },
  tool_use_result,
});

const modelCall = fc.record({
  delivery: fc.constantFrom("streamed", "cut", "whole", "subagent"),
  blocks: fc.array(
    fc.record({
      type: fc.constantFrom("text", "thinking", "tool_use"),
      pieces: fc.array(fc.string({ unit: "grapheme", minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 4 }),
    }),
    { minLength: 1, maxLength: 3 },
  ),
  input: fc.nat(1000),
  cached: fc.nat(1000),
  output: fc.integer({ min: 1, max: 1000 }),
});

function framesOf({ delivery, blocks, input, cached, output }, number) {
  const id = `m${number}`;
  const usage = { input_tokens: input, cache_read_input_tokens: cached, output_tokens: 1 };
  const streams = delivery === "streamed" || delivery === "cut";
  const parent = delivery === "subagent" ? { parent_tool_use_id: "agent" } : {};
  const frames = streams ? [stream({ type: "message_start", message: { id, usage } })] : [];
  for (const [index, { type, pieces }] of blocks.entries()) {
    const tool = { id: `${id}-${index}`, name: "Read", input: {} };
    const field = type === "tool_use" ? "partial_json" : type;
    if (streams) {
      frames.push(stream({ type: "content_block_start", index, content_block: { type, ...tool } }));
      frames.push(...pieces.map((piece) => stream({ type: "content_block_delta", index, delta: { [field]: piece } })));
    }
    if (delivery === "cut") return frames;
    const content = [type === "tool_use" ? { type, ...tool } : { type, [type]: pieces.join("") }];
    frames.push({ type: "assistant", message: { id, usage, content }, ...parent });
    if (type === "tool_use") frames.push({ ...toolResult(tool.id), ...parent });
  }
  return streams ? [...frames, stream({ type: "message_delta", usage: { output_tokens: output } })] : frames;
}

test("any mix of streamed, cut, whole and subagent calls gives each text and token once (F16, F18, F24)", () =>
  fc.assert(
    fc.asyncProperty(fc.array(modelCall, { minLength: 1, maxLength: 6 }), async (calls) => {
      const sum = (figure) => calls.reduce((total, call) => total + call[figure], 0);
      const model = { inputTokens: sum("input"), cacheReadInputTokens: sum("cached"), outputTokens: sum("output") };
      const end = result({ model_usage_since_last_result: { model: { ...model, costUSD: 0.25 } } });
      const { events, outcome, only } = await play([init, ...calls.flatMap(framesOf), end]);

      expect(outcome.status).toBe("completed");
      expect(eventOrderFaults(events, outcome)).toEqual([]);
      const texts = calls
        .filter(({ delivery }) => delivery !== "cut")
        .flatMap(({ blocks, delivery }) =>
          blocks.filter(({ type }) => type === "text").map(({ pieces }) => [pieces.join(""), delivery === "subagent"]),
        );
      expect(only("message.completed").map((event) => [event.text, "parentToolCallId" in event])).toEqual(texts);
      expect(only("usage").reduce((total, event) => addUsage(total, event.usage), {})).toEqual({
        inputTokens: sum("input") + sum("cached"),
        cacheReadTokens: sum("cached"),
        outputTokens: sum("output"),
        costUsd: 0.25,
      });
    }),
    runs,
  ));

test("a turn whose lines stop anywhere fails, with its tools closed (F12)", () =>
  fc.assert(
    fc.asyncProperty(fc.array(modelCall, { maxLength: 4 }), fc.nat(30), async (calls, length) => {
      const { events, outcome } = await play([init, ...calls.flatMap(framesOf)].slice(0, length));
      expect(outcome.status).toBe("failed");
      expect(eventOrderFaults(events, outcome)).toEqual([]);
    }),
    runs,
  ));

test("arbitrary messages never crash the driver or complete a turn (F10)", () => {
  const type = fc.constantFrom("stream_event", "assistant", "user", "result", "system", "rate_limit_event", "new");
  const subtype = fc.constantFrom("success", "api_retry", "init", "model_fallback");
  const any = fc.jsonValue({ maxDepth: 2 });
  const event = fc.record({
    type: fc.constantFrom("message_start", "message_delta", "content_block_start", "content_block_delta"),
    ...Object.fromEntries(["message", "usage", "delta", "content_block", "index"].map((field) => [field, any])),
  });
  const frame = fc.record({
    type,
    subtype,
    event,
    message: any,
    is_error: any,
    usage_limit: any,
    rate_limit_info: any,
  });
  return fc.assert(
    fc.asyncProperty(fc.array(frame, { maxLength: 5 }), async (frames) => {
      expect((await play(frames)).outcome.status).toBe("failed");
    }),
    runs,
  );
});

test.each([
  [{ is_error: true }, "model_error"],
  [{ subtype: "error_max_turns" }, "model_error"],
  [{ terminal_reason: "aborted_streaming" }, "model_error"],
  [{ terminal_reason: "something_new" }, "model_error"],
  [{ terminal_reason: undefined }, "model_error"],
  [{ result: undefined }, "model_error"],
  [{ api_error_status: 529 }, "overloaded"],
])("a success with %o is a failure (F20)", async (fields, code) => {
  expect((await play([init, result(fields)])).outcome).toMatchObject({ status: "failed", error: { code } });
});

test("a guessed price is left out (F24)", async () => {
  const model = { inputTokens: 5, outputTokens: 2, thinkingTokens: 0, costUSD: 1, costBasis: "unknown" };
  const { only } = await play([init, result({ model_usage_since_last_result: { model } })]);
  expect(only("usage")).toEqual([{ type: "usage", usage: { inputTokens: 5, outputTokens: 2 } }]);
});

test("the plan follows successful calls of either kind of tool", async () => {
  const call = (id, name, input, output?, block?) => [
    assistant(id, [{ type: "tool_use", id, name, input }]),
    toolResult(id, output, block),
  ];
  const { only } = await play([
    ...call("1", "TodoWrite", { todos: [{ content: "Read", status: "in_progress" }] }),
    ...call("2", "TaskList", {}, { tasks: [{ id: "7", subject: "Fix", status: "pending" }] }),
    ...call("3", "TaskUpdate", { taskId: "7", status: "completed" }, "Error", { is_error: true }),
    ...call("4", "TaskUpdate", { taskId: "7", status: "deleted" }),
  ]);
  expect(only("plan.updated").map(({ steps }) => steps)).toEqual([
    [{ text: "Read", status: "in_progress" }],
    [{ text: "Fix", status: "pending" }],
    [],
  ]);
});

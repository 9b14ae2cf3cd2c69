import { eventOrderFaults } from "@drover/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Translator } from "../src/translate.ts";
import { chunk, only } from "./fake.ts";

function translate(updates) {
  const events = [];
  const translator = new Translator({
    emit: (event) => events.push(event),
    redact: (text) => text,
    cwd: "/repo",
    idPrefix: "",
  });
  for (const update of updates) translator.push(update);
  translator.end();
  return events;
}

const kinds = [
  "agent_message_chunk",
  "agent_thought_chunk",
  "user_message_chunk",
  "tool_call",
  "tool_call_update",
  "plan",
  "plan_update",
  "plan_removed",
  "notice",
  "compaction_update",
  "session_info_update",
  "unknown",
];
const wellFormed = {
  sessionUpdate: fc.constantFrom(...kinds),
  content: fc.record({ type: fc.constant("text"), text: fc.string() }),
  messageId: fc.constantFrom("m1", "m2", null, undefined),
  toolCallId: fc.constantFrom("a", "b", "c"),
  status: fc.constantFrom("pending", "in_progress", "completed", "failed", null),
  title: fc.string(),
};

test("F18: in any order of updates, all text comes out once and every message and tool is closed", () => {
  const property = fc.property(fc.array(fc.record(wellFormed), { size: "medium" }), (updates) => {
    const events = translate(updates);
    const said = updates.filter(({ sessionUpdate }) => sessionUpdate === "agent_message_chunk");
    expect(eventOrderFaults(events)).toEqual([]);
    expect(
      only(events, "message.completed")
        .map(({ text }) => text)
        .join(""),
    ).toBe(said.map(({ content }) => content.text).join(""));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("F10: no value in any field breaks the order of events", () => {
  const names = [
    "content",
    "messageId",
    "toolCallId",
    "status",
    "title",
    "entries",
    "plan",
    "locations",
    "rawInput",
    "rawOutput",
    "kind",
    "_meta",
  ];
  const fields = Object.fromEntries(
    names.map((name) => [name, fc.oneof(wellFormed[name] ?? fc.constant(undefined), fc.jsonValue({ maxDepth: 2 }))]),
  );
  const updates = fc.array(fc.record({ ...fields, sessionUpdate: wellFormed.sessionUpdate }));
  fc.assert(
    fc.property(updates, (given) => {
      expect(eventOrderFaults(translate(given))).toEqual([]);
    }),
    { seed: 2, numRuns: 200 },
  );
});

test("a command's input, output and exit code arrive as they become known", () => {
  const update = (fields) => ({ sessionUpdate: "tool_call_update", toolCallId: "t", ...fields });
  const soFar = (text) =>
    update({ status: "in_progress", content: [{ type: "content", content: { type: "text", text } }] });
  expect(
    translate([
      update({ sessionUpdate: "tool_call", name: "bash", title: "Shell", kind: "execute", rawInput: {} }),
      update({ title: "Shell", rawInput: { command: "ls" } }),
      soFar("a"),
      soFar("ab"),
      update({ _meta: { terminal_output_delta: { data: "c" } } }),
      update({ status: "completed", _meta: { terminal_exit: { exit_code: 2 } } }),
    ]),
  ).toEqual([
    { type: "tool.started", toolCallId: "t", name: "bash", kind: "command", title: "Shell", input: {} },
    { type: "tool.updated", toolCallId: "t", input: { command: "ls" } },
    ...["a", "b", "c"].map((text) => ({ type: "tool.output.delta", toolCallId: "t", text })),
    { type: "tool.completed", toolCallId: "t", status: "failed", output: "abc", exitCode: 2 },
  ]);
});

test("only an edit that completed changes a file", () => {
  const edit = (toolCallId, oldText, status) => [
    {
      sessionUpdate: "tool_call",
      toolCallId,
      kind: "edit",
      content: [{ type: "diff", path: toolCallId, oldText, newText: "x" }],
    },
    { sessionUpdate: "tool_call_update", toolCallId, status, content: [] },
  ];
  const events = translate([
    ...edit("a", null, "completed"),
    ...edit("b", "y", "completed"),
    ...edit("c", "y", "failed"),
  ]);
  expect(only(events, "file.changed")).toMatchObject([
    { path: "/repo/a", change: "added" },
    { path: "/repo/b", change: "modified" },
  ]);
});

test("plans, reasoning, notices and compaction become their events", () => {
  const entries = [{ content: "Test", status: "in_progress" }];
  expect(
    translate([
      chunk("hm", { sessionUpdate: "agent_thought_chunk" }),
      { sessionUpdate: "plan", entries },
      { sessionUpdate: "plan_update", plan: { type: "markdown", content: "# Plan" } },
      { sessionUpdate: "plan_removed" },
      { sessionUpdate: "notice", severity: "warning", title: "Old model", description: "Upgrade" },
      { sessionUpdate: "compaction_update", status: "completed" },
    ]),
  ).toMatchObject([
    { type: "reasoning.delta", text: "hm" },
    { steps: [{ text: "Test", status: "in_progress" }] },
    { steps: [{ text: "# Plan", status: "pending" }] },
    { steps: [] },
    { level: "warning", message: "Old model: Upgrade" },
    { level: "info" },
  ]);
});

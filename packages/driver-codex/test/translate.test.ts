import { eventOrderFaults } from "@drover/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scriptOf, toolCompleted } from "../src/tools.ts";
import { Translator } from "../src/translate.ts";
import { UsageMeter } from "../src/usage.ts";

const seeded = { seed: 20270102, numRuns: 300 };

test("F18: joined deltas equal each message, whatever is streamed, repeated or retried", () => {
  const id = fc.constantFrom("a", "b");
  const text = fc.string({ unit: fc.constantFrom("x", "y", "🙂"), maxLength: 3 });
  const step = fc.tuple(fc.constantFrom("delta", "delta", "complete", "retry"), id, text);
  const property = fc.property(fc.array(step, { maxLength: 30 }), (steps) => {
    const events = [];
    const translator = new Translator("turn", (event) => events.push(event));
    for (const [kind, itemId, delta] of steps) {
      if (kind === "delta") translator.stream("item/agentMessage/delta", { itemId, delta });
      else if (kind === "complete") translator.itemCompleted({ type: "agentMessage", id: itemId, text: delta });
      else translator.discard();
    }
    const completed = events.filter(({ type }) => type === "message.completed");
    const sent = steps.filter(([kind, , whole]) => kind === "complete" && whole !== "");
    expect(completed.map((event) => event.text)).toEqual(sent.map(([, , whole]) => whole));
    expect(eventOrderFaults(events, { status: "interrupted" })).toEqual([]);
  });
  fc.assert(property, seeded);
});

test("F24: increments add up to what was used, over repeats, resets and resumes", () => {
  const step = fc.tuple(fc.constantFrom("call", "call", "repeat", "reset", "resume"), fc.integer({ min: 1, max: 99 }));
  const property = fc.property(fc.array(step), (steps) => {
    let meter = new UsageMeter();
    let [total, last, used, counted] = [0, 0, 0, 0];
    for (const [kind, tokens] of steps) {
      if (kind === "call") [total, last, used] = [total + tokens, tokens, used + tokens];
      if (kind === "reset") [total, last] = [0, 0];
      if (kind === "resume") meter = new UsageMeter();
      const tokenUsage = { total: { inputTokens: total }, last: { inputTokens: last } };
      counted += meter.advance("thread", { tokenUsage }, kind !== "resume")?.inputTokens ?? 0;
    }
    expect(counted).toBe(used);
  });
  fc.assert(property, seeded);
});

test("a script is taken out of its shell however it is quoted", () => {
  const single = (text) => `'${text.replaceAll("'", `'"'"'`)}'`;
  const double = (text) => `"${text.replaceAll(/[$`"\\]/g, "\\$&")}"`;
  const piece = fc.tuple(
    fc.string({ unit: fc.constantFrom(..."a '\"\\$`\n".split("")) }),
    fc.constantFrom(single, double),
  );
  const property = fc.property(fc.array(piece, { minLength: 1 }), (pieces) => {
    const word = pieces.map(([text, quote]) => quote(text)).join("");
    expect(scriptOf(`/bin/bash -lc ${word}`)).toBe(pieces.map(([text]) => text).join(""));
  });
  fc.assert(property, seeded);
});

test.each(["./bash -lc 'ls'", "/bin/bash -lc 'ls' 'more'", "/bin/bash -lc 'open"])("%s is shown whole", (command) => {
  expect(scriptOf(command)).toBe(command);
});

test("a patch becomes one event for each file, with unified hunks", () => {
  const changes = [
    { path: "/new", kind: { type: "add" }, diff: "a\nb\n" },
    { path: "/old", kind: { type: "delete" }, diff: "a" },
    { path: "/from", kind: { type: "update", move_path: "/to" }, diff: "" },
  ];
  const patch = { type: "fileChange", id: "p", changes };
  expect(toolCompleted({ ...patch, status: "completed" }, false)).toMatchObject([
    { path: "/new", change: "added", diff: "@@ -0,0 +1,2 @@\n+a\n+b\n" },
    { path: "/old", change: "deleted", diff: "@@ -1,1 +0,0 @@\n-a\n\\ No newline at end of file\n" },
    { path: "/from", change: "deleted" },
    { path: "/to", change: "added" },
    { type: "tool.completed", status: "completed" },
  ]);
  expect(toolCompleted({ ...patch, status: "declined" }, false)).toMatchObject([{ status: "denied" }]);
});

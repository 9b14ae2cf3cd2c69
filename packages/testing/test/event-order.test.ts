import fc from "fast-check";
import { expect, test } from "vitest";
import { assertEventOrder, eventOrderFaults } from "../src/index.ts";

const delta = (messageId, text) => ({ type: "text.delta", messageId, text });
const completed = (messageId, text) => ({ type: "message.completed", messageId, text });
const started = (toolCallId) => ({ type: "tool.started", toolCallId });
const closed = (toolCallId) => ({ type: "tool.completed", toolCallId });

/** Messages and tool calls, each in order, interleaved at random. */
const turns = fc
  .tuple(fc.array(fc.array(fc.string({ minLength: 1 })), { minLength: 1 }), fc.infiniteStream(fc.nat()))
  .map(([blocks, picks]) => {
    const lanes = blocks.map((pieces, id) =>
      pieces.length === 0
        ? [started(`${id}`), closed(`${id}`)]
        : [...pieces.map((piece) => delta(`${id}`, piece)), completed(`${id}`, pieces.join(""))],
    );
    return lanes.flat().map(() => {
      const left = lanes.filter((lane) => lane.length > 0);
      return left[picks.next().value % left.length].shift();
    });
  });

test("any interleaving passes, and losing or repeating any one event does not", () => {
  const property = fc.property(turns, fc.nat(), (events, pick) => {
    const index = pick % events.length;
    expect(eventOrderFaults(events)).toEqual([]);
    expect(eventOrderFaults(events.toSpliced(index, 1))).not.toEqual([]);
    expect(eventOrderFaults(events.toSpliced(index, 0, events[index]))).not.toEqual([]);
  });
  fc.assert(property, { seed: 1 });
});

test("a turn that did not complete may leave a message open, but not a tool", () => {
  const ended = { type: "turn.ended", result: { status: "interrupted" } };
  expect(eventOrderFaults([delta("m", "a"), ended])).toEqual([]);
  expect(eventOrderFaults([started("t")], { status: "failed" })).toEqual(["tool call t was never closed"]);
  expect(eventOrderFaults([ended, { type: "usage" }])).toEqual(["usage came after turn.ended"]);
});

test("a discarded message is closed, and an approval must be resolved", () => {
  assertEventOrder([delta("m", "a"), { type: "message.discarded", messageId: "m" }]);
  expect(() => assertEventOrder([{ type: "approval.requested", request: { id: "a" } }])).toThrow(
    "approval a was never",
  );
});

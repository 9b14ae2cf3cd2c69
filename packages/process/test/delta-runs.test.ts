import { prepareOpen } from "@drover/core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseObject, readMessages } from "../src/agent/messages.ts";

const deltas = { textField: ({ type }) => (type === "delta" ? "text" : undefined), stampField: "stamp" };

/** The messages and events that come of these reads. */
function read(chunks, spec = {}) {
  const seen = [];
  const note = (each) => void seen.push(each);
  const agent = { fail: note, failed: () => false, redact: (text) => text };
  const all = { name: "Fake", opening: prepareOpen("fake", {}), options: {}, emit: note, onMessage: note, ...spec };
  const reader = readMessages(all, agent, parseObject);
  for (const chunk of chunks) reader.push(Buffer.from(chunk));
  reader.end();
  return seen;
}

/** Joins neighbours the slow way, after parsing. */
function joined(seen) {
  const rest = ({ text: _text, stamp: _stamp, ...others }) => JSON.stringify(others);
  const isDelta = (each) => each?.type === "delta" && typeof each.text === "string";
  const all = [];
  for (const { stamp: _stamp, ...each } of seen) {
    const last = all.at(-1);
    if (isDelta(last) && isDelta(each) && rest(last) === rest(each)) last.text += each.text;
    else all.push(each);
  }
  return all;
}

const line = (text, stamp = 1) => `${JSON.stringify({ type: "delta", text, block: 1, stamp, end: true })}\n`;

test("the deltas of one read are parsed together, none is held for the next read, and raw keeps every line", () => {
  const chunks = [line("a") + line('"b\n', 20) + line("é", 300), line("d")];
  expect(read(chunks, { deltas }).map(({ text }) => text)).toEqual(["a", '"b\né', "d"]);
  const opening = prepareOpen("fake", { raw: true });
  expect(read(chunks, { deltas, opening })).toEqual(read(chunks, { opening }));
});

test("F7, F10: joining changes no text, no other message and no notice, however the lines are damaged or cut", () => {
  const text = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("\ud83d", "\ude00", '","block":2,"x":"', "\\"));
  const stamp = fc.oneof(fc.nat(), fc.uuid(), text);
  const message = fc.oneof(
    { weight: 12, arbitrary: fc.tuple(text, stamp).map(([said, when]) => line(said, when)) },
    text.map((said) => line(said).replace('"block":1', '"block":2')),
    text.map((said) => line(said).replace('"end":true', '"end":null')),
    text.map((said) => line(said).replace('"delta"', '"other"')),
    text.map((said) => `${JSON.stringify({ type: "delta", text: said })}\r\n`),
    text.map((said) => `${JSON.stringify({ type: "delta", inner: { text: said }, text: "outer" })}\n`),
    // Not escaped, so it may break the line or add a field.
    text.map((said) => line("HERE").replace("HERE", () => said)),
    fc.constantFrom(line("\\x").replace("\\\\", "\\"), line("a").replace('"stamp":1', '"stamp":01'), "\n"),
  );
  const property = fc.property(fc.array(message, { maxLength: 30, size: "max" }), fc.nat(), (lines, cut) => {
    const bytes = Buffer.from(lines.join(""));
    const at = cut % (bytes.length + 1);
    const chunks = [bytes.subarray(0, at), bytes.subarray(at)];
    expect(joined(read(chunks, { deltas }))).toEqual(joined(read(chunks)));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

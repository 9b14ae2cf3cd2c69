import fc from "fast-check";
import { expect, test } from "vitest";
import { splitLines, toJsonLine } from "../src/output/lines.ts";

const seeded = { seed: 7, numRuns: 500 };
const text = fc.string({ unit: fc.constantFrom("a", " ", "é", "語", "🐑", "\u2028", "\u2029", "\r", "\n", "\r\n") });
const bytes = fc.oneof(
  text.map((value) => Buffer.from(value)),
  fc.array(fc.constantFrom(0x0a, 0x0d, 0x61, 0x80, 0xc3, 0xe8, 0xf0, 0x9f)).map((values) => Buffer.from(values)),
);
const sizes = fc.array(fc.integer({ min: 1, max: 20 }), { minLength: 1 });

function split(input, chunkSizes, limit?) {
  const lines = [];
  const errors = [];
  const splitter = splitLines((line, terminated) => lines.push([line, terminated]), limit);
  for (let at = 0, turn = 0; at < input.length; turn++) {
    try {
      splitter.push(input.subarray(at, (at += chunkSizes[turn % chunkSizes.length])));
    } catch (error) {
      errors.push(error.code);
    }
  }
  splitter.end();
  return { lines, errors };
}

function model(input, limit = Infinity) {
  const pieces = input.toString("latin1").split("\n");
  const lines = [];
  for (const [index, piece] of pieces.entries()) {
    if (piece.length > limit) return { lines, errors: ["too_large"] };
    const line = Buffer.from(piece, "latin1").toString();
    if (index < pieces.length - 1) lines.push([line.replace(/\r$/, ""), true]);
    else if (line !== "") lines.push([line, false]);
  }
  return { lines, errors: [] };
}

test("F7, F8: lines do not depend on where the reads fall, and end only at LF", () => {
  const property = fc.property(bytes, sizes, (input, cuts) => {
    expect(split(input, cuts)).toEqual(model(input));
  });
  fc.assert(property, seeded);
});

test("F9: the limit counts each line's bytes, and every line before a long one arrives", () => {
  const property = fc.property(bytes, sizes, fc.integer({ min: 1, max: 12 }), (input, cuts, limit) => {
    expect(split(input, cuts, limit)).toEqual(model(input, limit));
  });
  fc.assert(property, seeded);
});

test("F9: the first byte over the limit fails, without waiting for a newline", () => {
  const splitter = splitLines(() => {}, 4);
  splitter.push(Buffer.from("1234"));
  expect(() => splitter.push(Buffer.from("5"))).toThrow("longer than 4 bytes. Raise maxLineBytes");
});

test("F9: a 30 MiB line is assembled from 120,000 pieces", () => {
  const { lines } = split(Buffer.alloc(30 * 2 ** 20, "x"), [256]);
  expect(lines.map(([line]) => line.length)).toEqual([30 * 2 ** 20]);
});

test("F7: an outgoing line holds no separator but its last, and parses back", () => {
  const property = fc.property(text, (value) => {
    const line = toJsonLine({ value });
    expect(line).toMatch(/^[^\r\n\u2028\u2029]*\n$/);
    expect(JSON.parse(line)).toEqual({ value });
  });
  fc.assert(property, seeded);
});

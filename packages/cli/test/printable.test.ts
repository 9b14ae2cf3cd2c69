import fc from "fast-check";
import { expect, test } from "vitest";
import { jsonLine, printable } from "../src/terminal/printable.ts";

const hostile = fc.string({
  unit: fc.oneof(fc.constantFrom(...Array.from("\u001b\u009b\u0007\r\n\u007f\u202e\u2028[]\\é😀")), fc.string()),
});
const seeded = { seed: 20270102 };

test("no control character but tab and newline reaches a terminal", () => {
  fc.assert(
    fc.property(hostile, (text) => !/[^\P{Cc}\t\n]|\u202e/u.test(printable(text))),
    seeded,
  );
  expect(printable("a\tb\r\n日本 😀")).toBe("a\tb\n日本 😀");
});

test("a JSON line is safe to print, and still says the same", () => {
  fc.assert(
    fc.property(hostile, (text) => {
      const line = jsonLine({ text });
      expect(line.slice(0, -1)).not.toMatch(/[\p{Cc}\u2028]/u);
      expect(JSON.parse(line)).toEqual({ text });
    }),
    seeded,
  );
});

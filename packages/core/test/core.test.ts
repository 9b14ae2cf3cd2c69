import fc from "fast-check";
import { expect, test } from "vitest";
import { addUsage, DroverError, fileAsText, toFailure, toParts, truncate, usageSince, within } from "../src/index.ts";

const seeded = { seed: 20270102 };

test("F8: truncation and prompts never hold half a character", () => {
  const anyText = fc.string({ unit: "binary", minLength: 1 });
  fc.assert(
    fc.property(anyText, fc.integer({ min: 1, max: 12 }), (text, length) => {
      const short = truncate(text, length);
      expect(short.isWellFormed() && short.length <= length).toBe(true);
      expect(text.startsWith(short.replace(/…$/, ""))).toBe(true);
    }),
    seeded,
  );
  expect(toParts("a\uD83D")).toEqual([{ type: "text", text: "a\uFFFD" }]);
});

test("usage differences undo sums, and unknown stays absent", () => {
  const usage = fc.record({ inputTokens: fc.nat(), outputTokens: fc.nat() });
  fc.assert(
    fc.property(usage, usage, (first, second) => {
      expect(usageSince(addUsage(first, second), first)).toEqual(second);
    }),
    seeded,
  );
  expect(addUsage({ inputTokens: 1 }, undefined)).toStrictEqual({ inputTokens: 1 });
});

test("bytes become base64, and a text file becomes text without its BOM", () => {
  const [file] = toParts([{ type: "file", name: "a.md", mediaType: "text/markdown", data: Buffer.from("\uFEFFé") }]);
  expect(fileAsText(file)).toBe('<file name="a.md">\né\n</file>');
  expect(fileAsText({ ...file, mediaType: "application/zip" })).toBeUndefined();
});

test("a large attachment is checked without trouble, and one past the limit is refused", () => {
  const part = (bytes) => [
    { type: "file", name: "a", mediaType: "text/plain", data: Buffer.alloc(bytes).toString("base64") },
  ];
  expect(toParts(part(32 * 2 ** 20))).toHaveLength(1);
  expect(() => toParts(part(32 * 2 ** 20 + 1))).toThrow(/limit is 33554432/);
});

test.each([
  [" \n", /empty/],
  [[], /empty/],
  [42, /a string or a list of parts/],
  [[{ type: "image", mediaType: "image/png", data: "AAAA" }], /not an image/],
  [[{ type: "image", mediaType: "image/png", data: "not base64!" }], /base64/],
])("the input %j is refused", (input, message) => {
  expect(() => toParts(input)).toThrow(message);
});

test("an error from another copy of the package is recognised", () => {
  const foreign = Object.assign(new Error("Log in."), { code: "auth", [Symbol.for("drover.error")]: true });
  expect(foreign).toBeInstanceOf(DroverError);
  expect(toFailure(foreign, "store")).toStrictEqual({ code: "auth", message: "Log in." });
  expect(toFailure(new Error("x"), "store").code).toBe("store");
});

test("a wait longer than Node's longest timer does not end at once", async () => {
  expect(await within(2 ** 32, new Promise((resolve) => setTimeout(resolve, 20, "work")))).toBe("work");
});

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";

const docs = join(import.meta.dirname, "../../docs");
const rows = [...readFileSync(join(docs, "faults.md"), "utf8").matchAll(/^\| (F\d+) (.*)$/gm)];

test("the table of faults has every kind once, in order", () => {
  expect(rows.map(([, kind]) => kind)).toEqual(Array.from({ length: 38 }, (_, index) => `F${index + 1}`));
});

test.each(rows.map(([, kind, cells]) => [kind, cells]))("%s names test files that mention it", (kind, cells) => {
  const files = [...cells.matchAll(/\]\((\S+\.ts)\)/g)].map(([, path]) => path);
  expect(files).not.toEqual([]);
  for (const file of files) {
    // Inside a string, as a title is: a comment covers nothing.
    expect(readFileSync(join(docs, file), "utf8"), file).toMatch(new RegExp(`"[^"\\n]*\\b${kind}\\b[^"\\n]*"`));
  }
});

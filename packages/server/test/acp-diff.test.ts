import fc from "fast-check";
import { expect, test } from "vitest";
import { diffContent } from "../src/acp/tool-content.ts";

test("a hunk gives back the text on both sides", () => {
  const lines = fc.array(fc.tuple(fc.constantFrom(" ", "-", "+"), fc.string()));
  const property = fc.property(fc.array(lines, { minLength: 1 }), (hunks) => {
    const end = "+end\n\\ No newline at end of file\n";
    const diff = hunks.map((hunk) => `@@ -1 +1 @@\n${hunk.map(([sign, text]) => `${sign}${text}\n`).join("")}${end}`);
    const without = (hunk, other) => hunk.map(([sign, text]) => (sign === other ? "" : `${text}\n`)).join("");
    expect(diffContent({ path: "/a", change: "modified", diff: diff.join("") })).toMatchObject(
      hunks.map((hunk) => ({ oldText: without(hunk, "+"), newText: `${without(hunk, "-")}end` })),
    );
  });
  fc.assert(property, { seed: 7 });
});

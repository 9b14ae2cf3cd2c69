import fc from "fast-check";
import { expect, test } from "vitest";
import { pickApproval } from "../src/detached/jobs.ts";
import { toBytes } from "../src/flags.ts";

test("a size counts in powers of 1024, and anything else is refused", () => {
  const units = fc.constantFrom(["", 1], ["k", 1024], ["M", 1024 ** 2], ["g", 1024 ** 3]);
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 99_999 }), units, (amount, [unit, bytes]) => {
      expect(toBytes(`${amount}${unit}`)).toBe(amount * bytes);
    }),
    { seed: 1 },
  );
  for (const text of ["", "0", "-1", "1e3", "5 k", "M"]) expect(() => toBytes(text)).toThrow(/such as 4096/);
});

test("an approval is picked only if the prefix leaves exactly one", () => {
  const waiting = ["ab1", "ab2"].map((id) => ({ id, kind: "tool", title: `do\n${id}`, input: {} }));
  expect(pickApproval(waiting, "ab2").id).toBe("ab2");
  expect(pickApproval(waiting.slice(0, 1)).id).toBe("ab1");
  expect(() => pickApproval(waiting)).toThrow(/Several.*\n {2}ab1 {2}do ab1\n {2}ab2/);
  expect(() => pickApproval(waiting, "ab")).toThrow(/Several/);
  expect(() => pickApproval(waiting.slice(0, 1), "b")).toThrow(/No waiting approval starts with "b"/);
  expect(() => pickApproval([])).toThrow(/No approval is waiting/);
});

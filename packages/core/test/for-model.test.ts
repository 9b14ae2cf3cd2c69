import fc from "fast-check";
import { expect, test } from "vitest";
import { describeForModel, DroverError, errorCodes } from "../src/index.ts";

const seeded = { seed: 20270102 };
const anyCode = fc.constantFrom(...errorCodes);
const anyText = fc.oneof(fc.string({ unit: "binary", size: "large" }), fc.webUrl());

test("nothing of a failure but its code shapes the text", () => {
  fc.assert(
    fc.property(anyCode, anyText, anyText, (code, message, retryAt) => {
      const plain = describeForModel({ code });
      expect(plain.startsWith(`${code}: `)).toBe(true);
      expect(describeForModel({ code, message, retryAt, stderr: message })).toBe(plain);
      expect(describeForModel(new DroverError(code, message, { cause: new Error(message) }))).toBe(plain);
    }),
    seeded,
  );
});

test("a time to retry is kept, within 512 bytes", () => {
  const anyTime = fc.date({ min: new Date(0), max: new Date("9999-01-01"), noInvalidDate: true });
  fc.assert(
    fc.property(anyCode, anyTime, fc.nat(2000), (code, time, digits) => {
      const text = describeForModel({ code, retryAt: time.toISOString().replace("Z", `${"0".repeat(digits)}Z`) });
      expect(text).toContain(time.toISOString().slice(0, 19));
      expect(Buffer.byteLength(text)).toBeLessThanOrEqual(512);
    }),
    seeded,
  );
});

test("everything else gets one fixed text", () => {
  const unknown = describeForModel(undefined);
  expect(unknown).toMatch(/^unknown: /);
  const foreign = anyText.map((text) => Object.assign(new Error(text), { code: text }));
  fc.assert(
    fc.property(fc.oneof(fc.anything(), foreign), (thrown) => describeForModel(thrown) === unknown),
    seeded,
  );
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  for (const thrown of [proxy, { code: "constructor" }]) expect(describeForModel(thrown)).toBe(unknown);
});

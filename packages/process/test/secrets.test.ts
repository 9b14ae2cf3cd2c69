import fc from "fast-check";
import { expect, test } from "vitest";
import { findSecrets, redact } from "../src/output/secrets.ts";
import { keepTail } from "../src/output/tail.ts";

test.each([
  [{ OPENAI_API_KEY: "sk-canary" }, "bad key sk-canary.", "bad key [redacted]."],
  [{ PGPASSWORD: 'a"b/cdef' }, 'a\\"b/cdef a%22b%2Fcdef', "[redacted] [redacted]"],
  [{ CUSTOM_HEADERS: "A: first-one\nAuthorization: Bearer second" }, "first-one, second", "[redacted], [redacted]"],
  [{ HTTPS_PROXY: "http://me:p%40ssword@proxy:1" }, "me:p%40ssword@ p@ssword", "me:[redacted]@ [redacted]"],
  [{ http_proxy: "me:pw@proxy:1" }, "pwd: me:pw@proxy", "pwd: me[redacted]proxy"],
  [{ A_TOKEN: "abcdefgh", B_TOKEN: "efghijkl" }, "<abcdefghijkl>", "<[redacted]>"],
])("F32: credentials in %j are redacted", (env, text, expected) => {
  expect(redact(text, findSecrets(env))).toBe(expected);
});

test("switches, counts, paths and names are not secrets", () => {
  const env = { USE_AUTH: "1", MAX_TOKENS: "128000", KEY_FILE: "/etc/key.pem", GIT_AUTHOR_NAME: "Somebody" };
  expect(findSecrets({ ...env, HTTP_PROXY: "http://proxy:8080/a@b" })).toEqual([]);
});

test("F8, F11: the tail is bounded, holds whole characters, and shows no part of a secret that the cut divides", () => {
  const secret = "SECRET-Ω-123";
  const pieces = fc.array(fc.constantFrom("a", "語", "🐑", secret), { size: "medium" });
  const size = fc.integer({ min: 1, max: 40 });
  const property = fc.property(pieces, size, size, (parts, limit, chunkSize) => {
    const written = Buffer.from(parts.join(""));
    const tail = keepTail(limit, [secret]);
    for (let at = 0; at < written.length; at += chunkSize) tail.push(written.subarray(at, at + chunkSize));

    let expected = "";
    let room = limit;
    for (const part of parts.toReversed()) {
      if (part === secret && room > 0) expected = `[redacted]${expected}`;
      else if (Buffer.byteLength(part) <= room) expected = part + expected;
      room -= Buffer.byteLength(part);
    }
    expect(tail.text()).toBe(expected);
  });
  fc.assert(property, { seed: 11, numRuns: 500 });
});

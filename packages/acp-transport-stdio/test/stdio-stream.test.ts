import { PassThrough, Readable, Writable } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { stdioStream } from "../src/index.ts";

async function readAll(readable, into = []) {
  for await (const message of readable) into.push(message);
  return into;
}

test("F7, F8: messages survive being written, cut anywhere and read", async () => {
  const text = fc.string({ unit: fc.constantFrom("a", "\n", "\u2028", "\u2029", "語", "😀") });
  const property = fc.asyncProperty(
    fc.array(fc.record({ text })),
    fc.integer({ min: 1, max: 9 }),
    async (sent, size) => {
      const output = new PassThrough();
      const writer = stdioStream({ input: new PassThrough(), output }).writable.getWriter();
      for (const message of sent) await writer.write(message);
      await writer.close();
      const bytes = Buffer.concat(await output.toArray());
      expect(bytes.toString()).not.toMatch(/[\u2028\u2029]/);
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) =>
        bytes.subarray(n * size, (n + 1) * size),
      );
      expect(await readAll(stdioStream({ input: Readable.from(chunks), output: new PassThrough() }).readable)).toEqual(
        sent,
      );
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

test("F10: a line that is not JSON gets a parse error, and reading goes on", async () => {
  const output = new PassThrough();
  const { readable } = stdioStream({ input: Readable.from(['hello\n\n{"id":1}']), output });
  expect(await readAll(readable)).toEqual([{ id: 1 }]);
  expect(JSON.parse(output.read())).toMatchObject({ id: null, error: { code: -32700 } });
});

test("F9: an oversized line fails the stream, after the messages before it", async () => {
  const input = Readable.from([`{"id":1}\n${"x".repeat(100)}`]);
  const received = [];
  const reading = readAll(stdioStream({ input, output: new PassThrough(), maxLineBytes: 50 }).readable, received);
  await expect(reading).rejects.toMatchObject({ code: "too_large" });
  expect(received).toEqual([{ id: 1 }]);
});

test("F38: input is read only as fast as messages are taken, and cancelling releases it", async () => {
  let produced = 0;
  const input = new Readable({ highWaterMark: 64, read: () => input.push(`{"n":${produced++}}\n`) });
  const reader = stdioStream({ input, output: new PassThrough() }).readable.getReader();
  for (let n = 0; n < 100; n++) expect((await reader.read()).value).toEqual({ n });
  expect(produced).toBeLessThan(150);
  await reader.cancel();
  expect(input.destroyed).toBe(true);
});

test("F11: a broken output rejects the write, and does not crash the process", async () => {
  const output = new Writable({ write: (_chunk, _encoding, done) => done(new Error("EPIPE")) });
  await expect(stdioStream({ input: new PassThrough(), output }).writable.getWriter().write({})).rejects.toThrow(
    "EPIPE",
  );
});

import { expect, test } from "vitest";
import { echo, entry, newPath, open, sizeOf, sql } from "./setup.ts";

// Of an odd length, so that a piece ends inside a surrogate pair.
const text = '😀\0"\ud800'.repeat(200_000);
const bytes = Buffer.byteLength(JSON.stringify(text));

/** Stores `text` as a delta and then as the result. */
async function answer() {
  const path = newPath();
  const connection = await open(path);
  const lease = await connection.claim("s", echo);
  const [[delta], first] = entry("s", 1, text);
  const [[{ seq, at, sessionId }], second] = entry("s", 2);
  const ended = { seq, at, sessionId, type: "turn.ended", turnId: "t", result: { status: "completed", text } };
  await lease.append([delta], first);
  return { path, connection, lease, delta, ended, end: () => lease.append([ended], second) };
}

test("F38: a long answer is stored once, outlasts the trim of its first event, and goes with its last", async () => {
  const { path, connection, lease, delta, ended, end } = await answer();
  await end();
  expect([await connection.read("s", 0), await connection.read("s", 1)]).toEqual([[delta], [ended]]);
  expect(sizeOf(path)).toBeLessThan(1.5 * bytes);

  expect(await lease.trim({ bytes: 1.5 * bytes })).toBe(1);
  expect(await connection.read("s", 0)).toEqual([ended]);
  await lease.delete();
  expect(sizeOf(path)).toBeLessThan(bytes / 10);
});

test("a long text that was trimmed is stored again when it recurs", async () => {
  const { connection, lease, ended, end } = await answer();
  await lease.trim({ bytes: 0 });
  await end();
  expect(await connection.read("s", 0)).toEqual([ended]);
});

test("F37: a text with a piece missing is damage, never a shorter text", async () => {
  const { path, connection } = await answer();
  sql(path, "DELETE FROM pieces WHERE start = 65536");
  await expect(connection.read("s", 0)).rejects.toMatchObject({
    code: "store",
    message: expect.stringContaining("damaged"),
  });
});

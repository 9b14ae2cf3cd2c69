import { join } from "node:path";
import { workspace } from "@drover/testing";
import { execa } from "execa";
import { expect, test } from "vitest";

const KiB = 1024;
const MiB = 1024 * KiB;
const program = join(import.meta.dirname, "limits-program.mjs");

/** Node enforces the cap on its heap. Buffers and SQLite are outside that, so the process's peak is checked too. */
async function attempt(limit, size, cap) {
  await using site = await workspace();
  const args = [`--max-old-space-size=${cap.heapMiB}`, program, limit, String(size), site.cwd];
  const { outcome, peakMiB } = JSON.parse((await execa(process.execPath, args)).stdout);
  expect(peakMiB).toBeLessThan(cap.peakMiB);
  return outcome;
}

const small = { heapMiB: 64, peakMiB: 220 };

test("F9: a line of 128 MiB is read, and one more byte fails the turn", async () => {
  const cap = { heapMiB: 320, peakMiB: 600 };
  expect(await attempt("line", 128 * MiB, cap)).toMatchObject({ status: "completed", text: "whole" });
  expect(await attempt("line", 128 * MiB + 1, cap)).toMatchObject({ status: "failed", error: { code: "too_large" } });
});

test("an input of 32 MiB reaches the agent whole, and one more byte is refused", async () => {
  const cap = { heapMiB: 256, peakMiB: 500 };
  expect(await attempt("input", 32 * MiB, cap)).toMatchObject({ status: "completed", text: String(32 * MiB) });
  expect(await attempt("input", 32 * MiB + 1, cap)).toEqual({ thrown: "too_large" });
});

test("an HTTP body of 32 MiB runs its turn, and one more byte gets 413", async () => {
  const cap = { heapMiB: 256, peakMiB: 600 };
  const text = String(32 * MiB - '{"input":""}'.length);
  expect(await attempt("body", 32 * MiB, cap)).toMatchObject({ http: 202, status: "completed", text });
  expect(await attempt("body", 32 * MiB + 1, cap)).toMatchObject({ http: 413, error: { code: "too_large" } });
});

test("8 KiB of stderr is kept whole, and of any more only the end", async () => {
  const kept = async (size) => (await attempt("stderr", size, small)).error.message.split("\n").at(-1);
  expect(await kept(8 * KiB)).toBe(`<${"x".repeat(8 * KiB - 2)}>`);
  for (const size of [8 * KiB + 1, 256 * MiB]) expect(await kept(size)).toBe(`${"x".repeat(8 * KiB - 1)}>`);
});

test("64 turns wait behind the running one, and the next is refused", async () => {
  expect(await attempt("queue", 64, small)).toEqual({ reasons: Array(64).fill("preceding_turn") });
  expect(await attempt("queue", 65, small)).toEqual({ thrown: "queue_full" });
});

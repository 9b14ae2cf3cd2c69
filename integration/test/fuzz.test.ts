import { writeFile } from "node:fs/promises";
import { run } from "@drover/backend";
import { assertEventOrder, workspace } from "@drover/testing";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { mutate, mutation, objectsIn } from "./fuzz-mutations.ts";
import { answer, wires } from "./fuzz-wires.ts";

const seed = Number(process.env.FUZZ_SEED ?? 7);
const numRuns = Number(process.env.FUZZ_RUNS ?? 40);

/** Runs a turn, through a host and the real driver, on an agent that writes these bytes and exits. */
async function replay({ driver, input = "go", access }, bytes) {
  await using site = await workspace();
  const TRANSCRIPT = site.path("transcript");
  await writeFile(TRANSCRIPT, bytes);
  const baseEnv = { PATH: process.env.PATH, HOME: site.outside };
  const events = [];
  const result = await run(driver({ baseEnv, env: { TRANSCRIPT } }), input, {
    cwd: site.cwd,
    access,
    approve: () => "allow",
    onEvent: (event) => events.push(event),
  });
  assertEventOrder(events.filter(({ turnId }) => turnId !== undefined));
  return result;
}

describe.each(wires)("$name", (wire) => {
  const { work, success, failure, vouches } = wire;

  test("the undamaged transcripts complete and fail", async () => {
    expect(await replay(wire, mutate([...work, success], []))).toMatchObject({ status: "completed", text: answer });
    expect(await replay(wire, mutate([...work, failure], []))).toMatchObject({ status: "failed" });
  });

  test("a damaged turn ends, keeps its events in order, and completes only on the agent's word", async () => {
    const damage = fc.array(mutation, { minLength: 1, maxLength: 6 });
    const property = fc.asyncProperty(fc.boolean(), damage, async (succeeds, mutations) => {
      const bytes = mutate([...work, succeeds ? success : failure], mutations);
      const { status, text } = await replay(wire, bytes);
      expect(status !== "completed" || vouches(objectsIn(bytes), text), String(bytes)).toBe(true);
    });
    await fc.assert(property, { seed, numRuns });
  });

  test("F7, F8: stray bytes between the lines, and CRLF, do not change the answer", async () => {
    const lines = [...work, success].map((message) => Buffer.from(JSON.stringify(message)));
    const noise = fc.array(fc.uint8Array({ maxLength: 40 }), { minLength: lines.length, maxLength: lines.length });
    const property = fc.asyncProperty(noise, fc.constantFrom("\n", "\r\n"), async (strays, ending) => {
      const end = Buffer.from(ending);
      const bytes = Buffer.concat(lines.flatMap((line, index) => [strays[index], end, line, end]));
      expect(await replay(wire, bytes)).toMatchObject({ status: "completed", text: answer });
    });
    await fc.assert(property, { seed, numRuns: Math.ceil(numRuns / 10) });
  });
});

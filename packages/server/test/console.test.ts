import { createHost, memoryStore } from "@drover/backend";
import { scriptedDriver } from "@drover/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { consoleHandler } from "../dist/console/index.js";
import { emptyTranscript, reduce } from "../dist/console/page/transcript.js";

const id = fc.constantFrom("a", "b");
const event = (type, fields) => fc.record({ type: fc.constant(type), turnId: id, ...fields });
const numbered = (events) => events.map((body, index) => ({ ...body, seq: index + 1 }));
const logs = fc
  .array(
    fc.oneof(
      ...["text.delta", "reasoning.delta", "message.completed", "message.discarded"].map((type) =>
        event(type, { messageId: id, text: fc.string() }),
      ),
      event("tool.started", { toolCallId: id, name: id }),
      event("tool.output.delta", { toolCallId: id, text: fc.string() }),
      event("tool.completed", { toolCallId: id, status: fc.constant("failed") }),
      event("approval.requested", { request: fc.record({ id }) }),
      event("approval.resolved", { approvalId: id, decision: fc.constant("deny") }),
      event("turn.queued", { origin: fc.constant("agent") }),
      event("turn.ended", { result: fc.constant({ status: "completed" }) }),
    ),
    { maxLength: 40, size: "max" },
  )
  .map(numbered);

test("a transcript does not depend on how its events are batched or repeated, and earlier ones stay as they were", () => {
  fc.assert(
    fc.property(logs, fc.nat(40), fc.nat(40), (log, cut, again) => {
      const first = reduce(emptyTranscript, log.slice(0, cut));
      const copy = structuredClone(first);
      expect(reduce(first, log.slice(Math.min(cut, again)))).toEqual(reduce(emptyTranscript, log));
      expect(first).toEqual(copy);
    }),
    { seed: 1 },
  );
});

test("deltas join by message and turn, and a discarded message loses its text", () => {
  const delta = (turnId, text) => ({ type: "text.delta", turnId, messageId: "m", text });
  const discard = { type: "message.discarded", turnId: "c", messageId: "m" };
  const log = numbered([delta("a", "x"), delta("b", "y"), delta("a", "z"), delta("c", "lost"), discard]);
  const texts = reduce(emptyTranscript, log).entries.map(({ text }) => text);
  expect(texts).toEqual(["xz", "y", "A retry discarded an unfinished message."]);
});

test("the handler serves the page's files and leaves every other request alone", async () => {
  const get = (path, init = {}) => consoleHandler()(new Request(`http://127.0.0.1${path}`, init));
  for (const path of ["/", "/assets/console/page/main.js", "/assets/client.js", "/assets/preact/hooks.js"]) {
    expect((await get(path)).status).toBe(200);
  }
  for (const path of ["/v1/config", "/assets/index.js", "/assets/client/none.js", "/assets/client/..%2findex.js"]) {
    expect(await get(path)).toBeUndefined();
  }
  expect(await get("/", { method: "POST" })).toBeUndefined();
});

test("an approval that outlived its server shows once, though the agent asks again", async () => {
  const agent = scriptedDriver((_, turn) => turn.ask({ kind: "command", title: "make" }));
  const options = { drivers: { agent }, store: memoryStore(), approve: () => "wait" as const };
  const first = await createHost(options);
  for await (const { type } of await (await first.open({ id: "s" })).send("go"))
    if (type === "approval.requested") break;
  await first.close();

  await using second = await createHost(options);
  const session = await second.session("s");
  const [{ id }] = await session.approvals();
  expect(await (await session.decide(id, "allow")).result).toMatchObject({ text: "allow" });
  const { entries, approvals } = reduce(emptyTranscript, (await session.snapshot()).events);
  expect(entries.filter(({ text }) => text.startsWith("Approved"))).toHaveLength(1);
  expect(approvals).toEqual([]);
});

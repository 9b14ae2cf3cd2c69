import { memoryStore } from "@drover/backend";
import { deferred } from "@drover/core";
import { expect, test } from "vitest";
import { read, rig } from "./http-rig.ts";

const from = (seq) => ({ headers: { "last-event-id": String(seq) } });

test("a turn is sent, approved, answered and typed, then forked, handed off and closed", async () => {
  const { get, post, raw, space } = await rig(
    async (_, turn) => {
      const decision = await turn.ask({ kind: "command", title: "ls" });
      return JSON.stringify({ pattern: `${decision} ${await turn.question({ text: "Which?" })}` });
    },
    { basePath: "/api" },
  );
  const at = "/sessions/a%2Fb%25";
  expect(await post("/sessions", { id: "a/b%", driver: "a" })).toMatchObject({ cwd: space.cwd, access: "read-only" });
  const outputSchema = { type: "object", properties: { pattern: { type: "string" } } };
  expect(await post(`${at}/turns`, { id: "t", input: "Go", outputSchema })).toEqual({ http: 202, turnId: "t" });

  await read(raw(`${at}/turns/t/events`), "approval.requested");
  expect(await get(`${at}/turns/t`)).toEqual({ http: 200, turnId: "t" });
  expect((await get("/sessions?status=idle&status=waiting")).sessions).toHaveLength(1);
  const [approval] = (await get(`${at}/approvals`)).approvals;
  expect(await post(`${at}/approvals/${approval.id}`, { decision: "allow" })).toMatchObject({ turnId: "t" });
  await read(raw(`${at}/turns/t/events`), "question.asked");
  const [question] = (await get(`${at}/questions`)).questions;
  await post(`${at}/questions/${question.id}`, { answer: "this" });
  expect((await get(`${at}/turns/t?waitMs=30000`)).result.output).toEqual({ pattern: "allow this" });
  expect((await read(raw(`${at}/turns/t/events`, from(999)))).map(({ type }) => type)).toEqual(["end"]);

  expect(await post(`${at}/fork`, { id: "copy" })).toMatchObject({ id: "copy", driver: "a" });
  expect((await get("/sessions/copy/history")).messages).toHaveLength(2);
  expect(await post(`${at}/handoff`, { driver: "b" })).toEqual({ http: 204 });
  const following = read(raw(`${at}/events?follow=true`));
  await post(`${at}/close`);
  expect((await following).slice(-2)).toMatchObject([{ type: "session.closed" }, { type: "end" }]);
});

test("a stream resumes at every event with nothing lost or repeated, and leaving cancels nothing", async () => {
  const hold = deferred();
  const { post, raw } = await rig(async (_, turn) => (turn.say("One"), await hold.promise, "Two"));
  await post("/sessions", { id: "s", driver: "a" });
  await post("/sessions/s/turns", { id: "t", input: "Go" });
  const first = await read(raw("/sessions/s/events?follow=true"), "message.completed");
  const rest = read(raw("/sessions/s/events?follow=true&after=1", from(first.at(-1).seq)), "turn.ended");
  hold.resolve();
  const all = [...first, ...(await rest)];
  expect(all.at(-1).result).toMatchObject({ status: "completed", text: "Two" });
  for (let seq = 0; seq <= all.length; seq++) {
    expect(await read(raw("/sessions/s/events", from(seq)))).toEqual([...all.slice(seq), { type: "end" }]);
  }
});

test("a server that stops ends no stream, and the next one carries it on", async () => {
  const [store, stop] = [memoryStore(), new AbortController()];
  const before = await rig("OK.", { signal: stop.signal }, store);
  await before.post("/sessions", { id: "s", driver: "a" });
  const following = read(await before.raw("/sessions/s/events?follow=true"));
  stop.abort();
  await before.host.close();
  expect(await following).not.toContainEqual({ type: "end" });
  expect(await before.get("/sessions")).toMatchObject({ http: 503, error: { code: "stopping" } });

  const after = await rig("OK.", { roots: [before.space.cwd] }, store);
  const resumed = await after.raw("/sessions/s/events?follow=true", from(1));
  const reader = resumed.body.getReader();
  while (!Buffer.from((await reader.read()).value).includes("session.closed"));
  reader.releaseLock();
  await after.post("/sessions/s/turns", { input: "Go" });
  expect((await read(resumed, "turn.ended")).at(-1).type).toBe("turn.ended");
});

test("a stalled client holds one batch, and delays nobody", async () => {
  const { post, raw } = await rig((_, turn) => {
    for (let count = 0; count < 500; count++) turn.emit({ type: "notice", level: "info", message: "x".repeat(2000) });
  });
  await post("/sessions", { id: "s", driver: "a" });
  const stalled = (await raw("/sessions/s/events?follow=true")).body.getReader();
  await stalled.read();
  await post("/sessions/s/turns", { id: "t", input: "Go" });
  expect((await read(raw("/sessions/s/turns/t/events"))).length).toBeGreaterThan(500);
  const { length } = (await stalled.read()).value;
  expect(length).toBeGreaterThan(60_000);
  expect(length).toBeLessThan(70_000);
  await stalled.cancel();
});

test("OpenAPI has the schemas that check requests", async () => {
  const { paths } = await (await rig()).get("/openapi.json");
  const { schema } = paths["/v1/sessions"].post.requestBody.content["application/json"];
  expect(schema).toMatchObject({ additionalProperties: false, properties: { cwd: { type: "string" } } });
  expect(paths["/v1/sessions/{id}/events"].get.parameters.map(({ name }) => name)).toEqual(["id", "after", "follow"]);
});

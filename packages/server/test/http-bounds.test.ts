import { mkdir, rmdir, symlink } from "node:fs/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createHandler } from "../src/http/handler.ts";
import { rig } from "./http-rig.ts";

const refused = (http, code) => ({ http, error: { code, message: expect.any(String) } });

test("authorize is required, is told the intent, and also decides ids in bodies and lists", async () => {
  const authorize = (_, { action, sessionId }) => sessionId !== "theirs" && action !== "close";
  const { host, get, post, space } = await rig("OK.", { authorize });
  expect(() => createHandler(host, {})).toThrow('"authorize"');
  await host.open({ id: "theirs", driver: "a", cwd: space.cwd });
  await post("/sessions", { id: "mine", driver: "a" });

  expect(await get("/sessions/theirs")).toEqual(refused(401, "unauthorized"));
  expect(await post("/sessions/mine/close")).toEqual(refused(401, "unauthorized"));
  expect(await post("/sessions", { id: "theirs" })).toEqual(refused(403, "forbidden"));
  expect((await get("/sessions")).sessions).toMatchObject([{ id: "mine" }]);
});

test("a request cannot go beyond the bounds, by opening, forking or handing off", async () => {
  const { post, space, outside, drivers } = await rig();
  await symlink(outside.cwd, space.path("link"));
  await post("/sessions", { id: "s", driver: "a" });
  const beyond = [
    ...[outside.cwd, "..", "link", "missing", "a\0b"].flatMap((path) => [{ cwd: path }, { extraDirs: [path] }]),
    { access: "full" },
    { driver: "hidden" },
    { fallback: ["hidden"] },
  ];
  const unknown = ["executable", "args", "env", "mcpServers", "trustProject", "resume"].map((key) => ({ [key]: true }));
  for (const path of ["/sessions", "/sessions/s/fork"]) {
    for (const body of beyond) expect(await post(path, { driver: "a", ...body })).toEqual(refused(403, "forbidden"));
    for (const body of [...unknown, { model: "--flag" }]) {
      expect(await post(path, { driver: "a", ...body })).toEqual(refused(400, "invalid_options"));
    }
  }
  expect(await post("/sessions/s/handoff", { driver: "hidden" })).toEqual(refused(403, "forbidden"));
  expect([drivers.a.opened.length, drivers.hidden.opened.length]).toEqual([1, 0]);
});

test("stored sessions beyond the bounds cannot be seen or used, also after retention", async () => {
  const { host, get, post, space, outside } = await rig();
  const open = (id, options) => host.open({ id, driver: "a", cwd: space.cwd, ...options });
  await mkdir(space.path("moved"));
  await open("within", { trustProject: true });
  await open("dirs");
  expect(await get("/sessions/dirs")).toMatchObject({ http: 200 });
  const stored = {
    cwd: { cwd: outside.cwd },
    access: { access: "full" },
    driver: { driver: "hidden" },
    dirs: { extraDirs: [outside.cwd] },
    fallback: { fallback: ["hidden"] },
    moved: { cwd: space.path("moved") },
  };
  for (const [id, options] of Object.entries(stored)) await (await open(id, options)).release();
  expect(await post("/sessions/within/fork", { cwd: "moved" })).toEqual(refused(403, "forbidden"));
  await rmdir(space.path("moved"));
  await symlink(outside.cwd, space.path("moved"));
  await host.prune({ retention: { maxBytes: 1 } });

  for (const id of Object.keys(stored)) {
    expect(await get(`/sessions/${id}/events`)).toEqual(refused(404, "session_not_found"));
    expect(await post(`/sessions/${id}/turns`, { input: "Go" })).toEqual(refused(404, "session_not_found"));
    expect(await post(`/sessions/${id}/fork`)).toEqual(refused(404, "session_not_found"));
    expect(await post("/sessions", { id })).toEqual(refused(403, "forbidden"));
    expect(await post("/sessions/within/fork", { id })).toEqual(refused(403, "forbidden"));
  }
  expect((await get("/sessions?limit=1")).sessions).toMatchObject([{ id: "within" }]);
});

test("bad input gets a 4xx with a code and a message", async () => {
  const { get, post, postText, drivers } = await rig("OK.", { maxBodyBytes: 100_000 });
  await post("/sessions", { id: "s", driver: "a" });
  const invalid = refused(400, "invalid_options");
  const deep = `${'{"items":'.repeat(9000)}{}${"}".repeat(9000)}`;
  const schemas = [deep, '{"pattern":"(a+)+$"}', '{"$ref":"#"}', '{"type":["object","object"]}', '{"type":"nope"}'];
  const bodies = ["{", "null", "[]", "", '{"input":" "}', '{"input":[{"type":"native","message":{}}]}'];
  for (const body of [...bodies, ...schemas.map((schema) => `{"input":"Go","outputSchema":${schema}}`)]) {
    expect(await postText("/sessions/s/turns", body)).toEqual(invalid);
  }
  for (const path of ["?limit=0", "?cursor=x", "?status=odd", "?what=1", "/s/events?after=-1"]) {
    expect(await get(`/sessions${path}`)).toEqual(invalid);
  }
  expect(await get("/sessions/s/events", { headers: { "last-event-id": "x" } })).toEqual(invalid);
  expect(await get("/sessions/%E0%A4%A")).toEqual(refused(404, "session_not_found"));
  expect(await get("/nothing")).toEqual(refused(404, "not_found"));
  expect(await get("/sessions", { method: "POST", body: "{}" })).toEqual(refused(415, "not_json"));

  const endless = new ReadableStream({ pull: (controller) => controller.enqueue(new Uint8Array(1000)) });
  expect(await postText("/sessions", endless)).toEqual(refused(413, "too_large"));
  const declared = {
    method: "POST",
    headers: { "content-length": "100001" },
    body: new ReadableStream(),
    duplex: "half",
  };
  expect(await get("/sessions", declared)).toEqual(refused(413, "too_large"));
  expect(drivers.a.prompts).toEqual([]);

  const keys = fc.constantFrom("id", "input", "limits", "outputSchema", "cwd", "driver", "prices", "tools", "model");
  const paths = fc.constantFrom("/sessions", "/sessions/s/turns", "/sessions/s/steer", "/sessions/s/fork");
  const neverFails = fc.asyncProperty(
    paths,
    fc.dictionary(keys, fc.jsonValue(), { maxKeys: 2 }),
    async (path, body) => {
      expect((await post(path, body)).http).toBeLessThan(500);
    },
  );
  await fc.assert(neverFails, { seed: 1, numRuns: 300 });
});

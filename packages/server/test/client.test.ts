import { once } from "node:events";
import { readdir, readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createHost, DroverError, memoryStore } from "@drover/backend";
import { deferred } from "@drover/core";
import { scriptedDriver, workspace } from "@drover/testing";
import { getRequestListener } from "@hono/node-server";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { createClient } from "../src/client.ts";
import { frameParser } from "../src/client/sse.ts";
import { createHandler } from "../src/index.ts";

const never = () => new Promise(() => {});
const authorize = (request) => request.headers.get("authorization") === "Bearer secret";

/** A loopback server that can be stopped, and started again on the same port and store. */
async function setup(script, options = {}) {
  const space = await workspace();
  const [driver, store, states] = [scriptedDriver(script), memoryStore(), []];
  const site = { driver, states, port: 0 };
  site.start = async () => {
    const host = (site.host = await createHost({ drivers: { a: driver }, store, approve: never, answer: never }));
    const stopping = new AbortController();
    const handler = createHandler(host, { authorize, roots: [space.cwd], signal: stopping.signal });
    const listener = getRequestListener(handler, { overrideGlobalObjects: false });
    const server = createServer((request, response) => void listener(request, response));
    await once(server.listen(site.port, "127.0.0.1"), "listening");
    site.port = server.address().port;
    site.stop = async () => {
      stopping.abort();
      server.close();
      server.closeAllConnections();
      await host.close();
    };
  };
  await site.start();
  onTestFinished(() => site.stop().then(() => space.close()));
  const url = `http://127.0.0.1:${site.port}`;
  site.connect = (more) => createClient({ url, token: "secret", onConnection: (state) => states.push(state), ...more });
  site.client = site.connect(options);
  site.session = await site.client.open();
  return site;
}

async function collect(events) {
  const all = [];
  for await (const event of events) all.push(event);
  return all;
}

async function until(events, type) {
  for await (const event of events) if (event.type === type) return event;
  throw new Error(`No ${type} came.`);
}

test("a session over HTTP reads as it does in the library", async () => {
  const { client, session, host, driver, states } = await setup("Hé 🐑");
  const bytes = Uint8Array.from({ length: 100_001 }, (_, at) => at);
  const file = { type: "file", name: "a.bin", mediaType: "application/octet-stream" };
  const turn = await session.send([{ ...file, data: bytes }], { id: "a/b ?#%" });
  expect(await turn.result).toMatchObject({ status: "completed", text: "Hé 🐑", turnId: "a/b ?#%" });
  expect(driver.prompts[0].parts).toEqual([{ ...file, data: Buffer.from(bytes).toString("base64") }]);

  const local = await host.session(session.id);
  expect(Object.keys(session).sort()).toEqual(Object.keys(local).sort());
  expect(await collect(await session.turn(turn.id))).toEqual(await collect(await local.turn(turn.id)));
  expect(await collect(session.events({ after: 2 }))).toEqual(await collect(local.events({ after: 2 })));
  for (const name of ["info", "history", "snapshot"]) expect(await session[name]()).toEqual(await local[name]());

  const fork = await session.fork();
  await fork.release();
  await session.close();
  const { sessions } = await client.list({ status: ["idle", "running"], updatedAfter: new Date(0) });
  expect(sessions.map(({ id }) => id)).toEqual([fork.id]);
  expect(states).toEqual([]);
});

test("output has the schema's defaults, transforms and refinements", async () => {
  const { session } = await setup('{"count":2}');
  const output = z.object({ count: z.number().transform(String), unit: z.string().default("sheep") });
  expect((await (await session.send("count", { output })).result).output).toEqual({ count: "2", unit: "sheep" });
  const odd = z.object({ count: z.number().refine((count) => count % 2 === 1) });
  const refused = await (await session.send("count", { output: odd })).result;
  expect(refused).toMatchObject({ status: "failed", error: { code: "invalid_output" } });
  await expect(session.send("when", { output: z.date() })).rejects.toMatchObject({ code: "invalid_options" });
});

test("a turn can be answered, waited for and cancelled", async () => {
  const { session } = await setup(async (prompt, turn) =>
    prompt === "ask" ? turn.question({ text: "Which?" }) : turn.hang(),
  );
  const { question } = await until(await session.send("ask"), "question.asked");
  expect(await session.questions()).toEqual([question]);
  expect((await (await session.answer(question.id, "That one")).result).text).toBe("That one");

  const cancel = new AbortController();
  const turn = await session.send("hang", { signal: cancel.signal });
  expect(await turn.wait({ timeoutMs: 5 })).toBeUndefined();
  cancel.abort();
  expect(await turn.wait()).toMatchObject({ status: "interrupted", reason: "cancelled" });
});

test("a follower and a result outlive a restart, with nothing lost or repeated", async () => {
  const site = await setup([(_, turn) => turn.ask({ kind: "command", title: "make" }), "Made."]);
  const { session, states } = site;
  const first = await session.send("make");
  const events = session.events({ follow: true });
  const { value: opened } = await events.next();
  const [followed, result] = [collect(events).then((rest) => [opened, ...rest]), first.result];
  const { request } = await until(first, "approval.requested");

  await site.stop();
  const asked = session.approvals();
  await site.start();
  expect(await asked).toEqual([request]);
  expect((await result).status).toBe("interrupted");
  expect((await (await session.decide(request.id, "allow")).result).text).toBe("Made.");
  await session.close();
  expect(await followed).toEqual(await collect((await site.host.session(session.id)).events()));
  expect([states[0], states.at(-1)]).toEqual(["lost", "connected"]);

  await site.stop();
  await site.start();
  expect(await collect(session.events({ follow: true }))).toEqual(await followed);
});

test.for(["ends", "goes silent"])("a stream that %s in mid-event is resumed", async (fault) => {
  const { session, connect, states } = await setup("OK.");
  await (
    await session.send("go")
  ).result;
  const resumedAt = [];
  const faulty = async (url, init) => {
    const response = await fetch(url, init);
    if (!url.includes("/events") || resumedAt.push(init.headers.get("last-event-id")) > 1) return response;
    const text = await response.text();
    const start = (controller) => {
      controller.enqueue(Buffer.from(text.slice(0, text.indexOf('"turn.started"'))));
      if (fault === "ends") controller.close();
    };
    return new Response(new ReadableStream({ start }), response);
  };
  const all = await collect(session.events());
  const flaky = await connect({ fetch: faulty, silenceMs: 500 }).session(session.id);
  expect(await collect(flaky.events())).toEqual(all);
  expect(resumedAt.slice(0, 2)).toEqual([null, String(all.findIndex(({ type }) => type === "turn.started"))]);
  expect(states.slice(0, 2)).toEqual(["lost", "connected"]);
});

test("when a reply is lost, open and send happen once, and a steer is not repeated", async () => {
  const posts = [];
  const lossy = async (url, init) => {
    const response = await fetch(url, init);
    const name = url.split("/").at(-1);
    const isFirst = !posts.includes(name);
    if (init.method !== "POST") return response;
    posts.push(name);
    return isFirst ? new Response("Bad Gateway", { status: 502 }) : response;
  };
  const { client, session, driver } = await setup("OK.", { fetch: lossy });
  await (
    await session.send("go")
  ).result;
  expect([(await client.list()).sessions.length, driver.prompts.length]).toEqual([1, 1]);
  await expect(session.steer("more")).rejects.toMatchObject({ code: "unreachable" });
  expect(posts).toEqual(["sessions", "sessions", "turns", "turns", "steer"]);
});

test("on a dead connection, open and send are tried again and happen once, and a steer gives up", async () => {
  const { connect, driver } = await setup("OK.");
  const posts = new Set();
  const dying = async (url, init) => {
    const response = await fetch(url, init);
    if (init.method !== "POST" || posts.has(url)) return response;
    posts.add(url);
    return new Response(new ReadableStream(), response);
  };
  const session = await connect({ fetch: dying, silenceMs: 500 }).open();
  await (
    await session.send("go")
  ).result;
  expect(driver.prompts).toHaveLength(1);
  await expect(session.steer("more")).rejects.toMatchObject({
    code: "unreachable",
    message: expect.stringMatching(/silent.*may have taken effect/),
  });
});

test("a call that takes minutes is not taken for lost, and keeps its reply or its refusal", async () => {
  const space = await workspace();
  const [begun, gate] = [{ slow: deferred(), refused: deferred() }, deferred()];
  const agent = scriptedDriver();
  async function open(options) {
    begun[options.model].resolve();
    await gate.promise;
    if (options.model === "refused") throw new DroverError("auth", "Log in.");
    return agent.open(options);
  }
  const host = await createHost({ drivers: { a: { ...agent, open } }, store: memoryStore() });
  onTestFinished(() => (vi.useRealTimers(), host.close().then(() => space.close())));
  const handler = createHandler(host, { authorize: () => true, roots: [space.cwd] });
  const states = [];
  const inMemory = (url, init) => handler(new Request(url, init));
  const client = createClient({
    url: "http://localhost",
    fetch: inMemory,
    onConnection: (state) => states.push(state),
  });

  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const [slow, refused] = [client.open({ model: "slow" }), client.open({ model: "refused" }).catch((error) => error)];
  await Promise.all([begun.slow.promise, begun.refused.promise]);
  await vi.advanceTimersByTimeAsync(300_000);
  gate.resolve();
  expect(await (await slow).info()).toMatchObject({ status: "idle" });
  expect(await refused).toMatchObject({ code: "auth", message: "Log in.", status: 502 });
  expect(states).toEqual([]);
});

test("a refusal is thrown at once, as a DroverError", async () => {
  let token = "secret";
  const expiring = (url, init) => (init.headers.set("authorization", `Bearer ${token}`), fetch(url, init));
  const { client, session, states } = await setup("OK.", { fetch: expiring });
  const error = await client.session("nobody").catch((thrown) => thrown);
  expect(error).toBeInstanceOf(DroverError);
  expect(error).toMatchObject({ code: "session_not_found", status: 404 });
  await expect(session.turn("..")).rejects.toMatchObject({ code: "invalid_options" });
  token = "old";
  await expect(collect(session.events({ follow: "always" }))).rejects.toMatchObject({ code: "unauthorized" });
  expect(states).toEqual([]);
  expect(() => createClient({ url: "localhost:4870" })).toThrow('"url" must be');
});

test("while the server is away, calls and waits give up, and a signal ends a follower", async () => {
  const lost = deferred();
  const site = await setup((_, turn) => turn.hang(), { retryMs: 0, onConnection: lost.resolve });
  const turn = await site.session.send("hang");
  await site.stop();
  const leave = new AbortController();
  const followed = collect(site.session.events({ follow: "always", signal: leave.signal }));
  await lost.promise;
  leave.abort();
  expect(await followed).toEqual([]);
  await expect(site.session.info()).rejects.toMatchObject({ code: "unreachable" });
  expect(await turn.wait({ timeoutMs: 0 })).toBeUndefined();
});

test("frames are the same wherever the stream is cut", () => {
  const endings = fc.constantFrom("\n", "\r\n");
  const property = fc.property(fc.array(fc.json()), endings, fc.integer({ min: 1, max: 40 }), (items, eol, size) => {
    const text = items.map((data) => [": beat", "", "id: 1", `data: ${data}`, "", ""].join(eol)).join("");
    const pieces = text.match(new RegExp(`.{1,${size}}`, "gs")) ?? [];
    expect(pieces.flatMap(frameParser())).toEqual(items.map((data) => ({ event: "", data })));
  });
  fc.assert(property, { seed: 1 });
});

test("the built client imports only its own files, so a browser can load it", async () => {
  const folder = new URL("../dist/client/", import.meta.url);
  const files = (await readdir(folder)).filter((name) => name.endsWith(".js"));
  const code = (await Promise.all(files.map((name) => readFile(new URL(name, folder), "utf8")))).join("\n");
  expect(new Set(Array.from(code.matchAll(/^import .*"(.*?)[\w-]+\.?\w*";$/gm), ([, from]) => from))).toEqual(
    new Set(["./"]),
  );
});

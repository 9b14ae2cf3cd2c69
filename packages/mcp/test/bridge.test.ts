import { once } from "node:events";
import { request } from "node:http";
import { deferred } from "@drover/core";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { mcpBridge } from "../src/index.ts";
import { connect } from "./client.ts";

const spec = { name: "echo", description: "Echoes", inputSchema: { type: "object", properties: { a: {} } } };
const echo = async (call) => ({ text: JSON.stringify(call), isError: call.name !== "echo" });

async function serve(call = echo, bridge = mcpBridge()) {
  const served = await bridge.serve({ specs: [spec], call });
  onTestFinished(() => served.close());
  return served;
}

/** A tool that waits until the test lets it finish. */
function waiting() {
  const [started, result] = [deferred(), deferred()];
  const call = (_, signal) => (started.resolve({ signal, aborted: once(signal, "abort") }), result.promise);
  return { call, started: started.promise, finish: () => result.resolve({ text: "done", isError: false }) };
}

async function statusOf({ url, headers }, more = {}, body = '{"jsonrpc":"2.0","id":1,"method":"ping"}') {
  const accepts = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const sent = request(url, { method: "POST", agent: false, headers: { ...accepts, ...headers, ...more } });
  const [response] = await once(sent.end(body), "response");
  sent.on("error", () => {}).destroy();
  return response.statusCode;
}

describe.each(["legacy", "auto"])("a client in %s mode", (mode) => {
  test("lists and calls tools, with the agent's call id", async () => {
    const client = await connect((await serve()).server, mode);
    expect(client.getProtocolEra()).toBe(mode === "auto" ? "modern" : "legacy");
    expect((await client.listTools()).tools).toMatchObject([spec]);
    const result = await client.callTool({ name: "echo", arguments: { a: 1 }, _meta: { "claudecode/toolUseId": "t" } });
    expect(JSON.parse(result.content[0].text)).toEqual({ name: "echo", input: { a: 1 }, callId: "t" });
    expect(result.isError).toBe(false);
    expect(await client.callTool({ name: "other" })).toMatchObject({ isError: true });
  });

  test.each(["cancels", "goes", "loses its endpoint"])("aborts the call when it %s", async (how) => {
    const [tool, cancel, bridge] = [waiting(), new AbortController(), mcpBridge()];
    await serve(echo, bridge);
    const served = await serve(tool.call, bridge);
    const client = await connect(served.server, mode);
    client.callTool({ name: "echo" }, { signal: cancel.signal }).catch(() => {});
    const { signal, aborted } = await tool.started;
    expect(signal.aborted).toBe(false);
    if (how === "cancels") cancel.abort();
    else await (how === "goes" ? client : served).close();
    await aborted;
  });

  test("gets progress while a call waits", async () => {
    const [tool, progressed] = [waiting(), deferred()];
    const client = await connect((await serve(tool.call)).server, mode);
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    onTestFinished(() => vi.useRealTimers());
    const result = client.callTool({ name: "echo" }, { onprogress: progressed.resolve });
    await tool.started;
    vi.advanceTimersByTime(10_000);
    expect(await progressed.promise).toMatchObject({ progress: 1 });
    tool.finish();
    expect((await result).content).toEqual([{ type: "text", text: "done" }]);
  });
});

test("a cancellation leaves another client's call of the same request id alone", async () => {
  const [tools, cancel] = [[waiting(), waiting()], new AbortController()];
  const { server } = await serve((call, signal) => tools[call.input.a].call(call, signal));
  const [first, second] = [await connect(server), await connect(server)];
  first.callTool({ name: "echo", arguments: { a: 0 } }, { signal: cancel.signal }).catch(() => {});
  const { aborted } = await tools[0].started;
  const result = second.callTool({ name: "echo", arguments: { a: 1 } });
  await tools[1].started;
  cancel.abort();
  await aborted;
  tools[1].finish();
  expect((await result).isError).toBe(false);
});

test("sessions share one listener, each with its own token, and the last one closes it", async () => {
  const bridge = mcpBridge();
  const [first, second] = await Promise.all([
    serve(echo, bridge),
    serve(async () => ({ text: "second", isError: false }), bridge),
  ]);
  expect(first.server.url).toBe(second.server.url);
  await first.close();
  expect(await statusOf(first.server)).toBe(401);
  expect((await (await connect(second.server)).callTool({ name: "echo" })).content[0].text).toBe("second");
  await second.close();
  await expect(statusOf(second.server)).rejects.toMatchObject({ code: "ECONNREFUSED" });
  expect(await statusOf((await serve(echo, bridge)).server)).toBe(200);
});

test("refuses a wrong token, a foreign Host, any Origin, and a body that is broken or over 32 MiB", async () => {
  const { server } = await serve();
  expect(await statusOf({ url: server.url })).toBe(401);
  expect(await statusOf(server, { Authorization: "Bearer wrong" })).toBe(401);
  expect(await statusOf(server, { host: "example.test" })).toBe(403);
  expect(await statusOf(server, { origin: "http://localhost:3000" })).toBe(403);
  expect(await statusOf(server, {}, "{")).toBe(400);
  expect(await statusOf(server, { "content-length": 32 * 2 ** 20 + 1 })).toBe(413);
  const large = await (await connect(server)).callTool({ name: "echo", arguments: { a: "x".repeat(5 * 2 ** 20) } });
  expect(large.content[0].text.length).toBeGreaterThan(5 * 2 ** 20);
});

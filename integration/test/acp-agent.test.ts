import { client } from "@agentclientprotocol/sdk";
import { createHost, memoryStore } from "@drover/backend";
import { deferred } from "@drover/core";
import { scriptedDriver } from "@drover/testing";
import { tmpdir } from "node:os";
import { expect, onTestFinished, test } from "vitest";
import { serveAcp } from "@drover/server/acp";
import { faultsIn } from "../support/acp-schema.ts";

const place = { cwd: tmpdir(), mcpServers: [] };
const allow = { outcome: { outcome: "selected", optionId: "allow" } };

async function rig(script, { permit = () => allow, spare = "Spare.", ...options } = {}) {
  const drivers = { main: scriptedDriver(script), spare: scriptedDriver(spare) };
  const host = await createHost({ drivers, store: memoryStore(), approve: () => "wait" });
  const frames = [];
  const tap = () =>
    new TransformStream({
      transform(frame, next) {
        frames.push(JSON.parse(JSON.stringify(frame)));
        next.enqueue(frames.at(-1));
      },
    });
  const [up, down] = [tap(), tap()];
  const stop = new AbortController();
  const stream = { readable: up.readable, writable: down.writable };
  const served = serveAcp(host, stream, { driver: "main", signal: stop.signal, ...options });
  const { agent } = client()
    .onNotification("session/update", () => {})
    .onRequest("session/request_permission", permit)
    .connect({ readable: down.readable, writable: up.writable });
  onTestFinished(async () => {
    stop.abort();
    await served;
    await host.close();
    expect(faultsIn(frames)).toEqual([]);
  });
  await agent.request("initialize", { protocolVersion: 1 });
  const { sessionId } = await agent.request("session/new", place);
  const prompt = (blocks = [{ type: "text", text: "Go" }]) =>
    agent.request("session/prompt", { sessionId, prompt: blocks });
  const updates = () => frames.filter(({ method }) => method === "session/update").map(({ params }) => params.update);
  return { agent, host, drivers, frames, sessionId, prompt, updates };
}

test("updates come in order before the response, and a load replays them after the prompt", async () => {
  const { agent, sessionId, prompt, updates, frames } = await rig(async (_, turn) => {
    turn.think("Hm.");
    turn.emit({ type: "plan.updated", steps: [{ text: "Edit", status: "pending" }] });
    turn.emit({ type: "tool.started", toolCallId: "t", name: "Edit", kind: "edit" });
    turn.emit({ type: "file.changed", toolCallId: "t", path: "/a", change: "modified", diff: "@@ -1 +1 @@\n-a\n+b\n" });
    turn.emit({ type: "tool.completed", toolCallId: "t", status: "completed" });
    turn.usage({ inputTokens: 3 });
    return "Done.";
  });
  expect(await prompt()).toMatchObject({ stopReason: "end_turn", _meta: { drover: { usage: { inputTokens: 3 } } } });
  expect(frames.at(-1).result.stopReason).toBe("end_turn");
  const live = updates();
  expect(live).toMatchObject([
    { sessionUpdate: "agent_thought_chunk", content: { text: "Hm." } },
    { sessionUpdate: "plan", entries: [{ content: "Edit" }] },
    { sessionUpdate: "tool_call", kind: "edit" },
    { status: "completed", content: [{ type: "diff", path: "/a", oldText: "a\n", newText: "b\n" }] },
    { _meta: { drover: { usage: { inputTokens: 3 } } } },
    { sessionUpdate: "agent_message_chunk", content: { text: "Done." } },
  ]);

  await agent.request("session/close", { sessionId });
  await agent.request("session/resume", { sessionId, ...place });
  expect(updates()).toEqual(live);
  await agent.request("session/load", { sessionId, ...place });
  expect(updates().slice(live.length)).toMatchObject([{ content: { text: "Go" } }, ...live]);
  await prompt();
  expect(updates()).toHaveLength(3 * live.length + 1);
});

test.each([
  ["allow", () => allow],
  ["deny", () => ({ outcome: { outcome: "selected", optionId: "allow_always" } })],
  ["deny", () => ({ outcome: { outcome: "cancelled", optionId: "allow" } })],
  ["deny", () => Promise.reject(new Error("No dialog"))],
])("only a plain allow is one: %s (%#)", async (decision, permit) => {
  const { prompt, updates, frames } = await rig((_, turn) => turn.ask({ kind: "command", title: "rm" }), { permit });
  await prompt();
  expect(updates().at(-1).content.text).toBe(decision);
  const { options } = frames.find(({ method }) => method === "session/request_permission").params;
  expect(options.map(({ kind }) => kind)).toEqual(["allow_once", "reject_once"]);
});

test("a cancel ends a prompt that has just been sent, or that waits for permission", async () => {
  const asked = deferred();
  const { agent, sessionId, prompt } = await rig(
    (text, turn) => (text === "Go" ? turn.hang() : turn.ask({ kind: "command", title: "rm" })),
    { permit: () => (asked.resolve(), new Promise(() => {})) },
  );
  const early = prompt();
  await agent.notify("session/cancel", { sessionId });
  expect((await early).stopReason).toBe("cancelled");
  const waiting = prompt([{ type: "text", text: "Ask" }]);
  await asked.promise;
  await agent.notify("session/cancel", { sessionId });
  expect((await waiting).stopReason).toBe("cancelled");
});

test("a failover is told, and a failed turn is an error", async () => {
  const { prompt, updates } = await rig((_, turn) => turn.fail("rate_limited"), {
    fallback: ["spare"],
    spare: ["Spare.", (_, turn) => turn.fail("auth", "Log in.")],
  });
  expect(await prompt()).toMatchObject({ stopReason: "end_turn", _meta: { drover: { driver: "spare" } } });
  expect(updates().map(({ content }) => content.text)).toEqual([expect.stringContaining("spare takes over"), "Spare."]);
  await expect(prompt()).rejects.toMatchObject({ code: -32603, message: "Log in.", data: { code: "auth" } });
});

test("a stored session gives no more than the agent was started with", async () => {
  const { agent, host, drivers, sessionId } = await rig("OK.", { access: "workspace-write" });
  const { cwd } = place;
  await host.open({ id: "full", driver: "main", cwd, access: "full" });
  await host.open({ id: "other", driver: "spare", cwd });
  await host.open({ id: "less", driver: "main", cwd, trustProject: true, extraDirs: [import.meta.dirname] });
  const { sessions } = await agent.request("session/list", {});
  expect(new Set(sessions.map((one) => one.sessionId))).toEqual(new Set([sessionId, "less"]));
  for (const method of ["session/load", "session/resume"]) {
    await expect(agent.request(method, { sessionId: "full", ...place })).rejects.toThrow('the access "full"');
  }
  const prompt = [{ type: "text", text: "Go" }];
  await expect(agent.request("session/prompt", { sessionId: "full", prompt })).rejects.toMatchObject({ code: -32002 });
  await agent.request("session/resume", { sessionId: "less", ...place });
  expect(drivers.main.opened.at(-1)).toMatchObject({ access: "read-only", trustProject: false, extraDirs: [] });
});

test("images, resources and MCP servers reach the driver, and what cannot is refused", async () => {
  const { agent, prompt, drivers } = await rig("OK.");
  await prompt([
    { type: "image", mimeType: "image/gif", data: btoa("GIF89a") },
    { type: "resource", resource: { uri: "file:///a.rs", mimeType: "application/x-rust", text: "fn" } },
    { type: "resource_link", name: "b", uri: "file:///b" },
  ]);
  expect(drivers.main.prompts[0].parts).toEqual([
    { type: "image", mediaType: "image/gif", data: btoa("GIF89a") },
    { type: "file", name: "file:///a.rs", mediaType: "text/plain", data: btoa("fn") },
    { type: "text", text: "[b](file:///b)" },
  ]);
  const server = { name: "My shop", command: "/shop", args: ["-v"], env: [{ name: "A", value: "b" }] };
  await agent.request("session/new", { ...place, mcpServers: [server] });
  expect(drivers.main.opened.at(-1).mcpServers).toEqual({
    My_shop: { command: "/shop", args: ["-v"], env: { A: "b" } },
  });

  await expect(prompt([{ type: "audio", mimeType: "audio/wav", data: "" }])).rejects.toMatchObject({ code: -32602 });
  await expect(agent.request("session/new", { ...place, cwd: "." })).rejects.toThrow("not an absolute path");
  await expect(agent.request("session/new", { ...place, mcpServers: [server, server] })).rejects.toThrow("Two MCP");
});

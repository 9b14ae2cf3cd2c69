import { Readable, Writable } from "node:stream";
import { client, ndJsonStream } from "@agentclientprotocol/sdk";
import { liveProcesses, processesStarted } from "@drover/testing";
import { expect, test } from "vitest";
import { faultsIn } from "../support/acp-schema.ts";
import { commandFor } from "../support/command.ts";

/** Starts `drover acp claude` under the SDK's client. Every line that it prints must be a frame. */
async function editor(drover, choices) {
  const running = drover(["acp", "claude"], { input: undefined, stdin: "pipe" });
  const [frames, updates] = [[], []];
  const tap = () => new TransformStream({ transform: (frame, next) => (frames.push(frame), next.enqueue(frame)) });
  const wire = ndJsonStream(Writable.toWeb(running.stdin), Readable.toWeb(running.readable()));
  const outgoing = tap();
  outgoing.readable.pipeTo(wire.writable).catch(() => {});
  const { agent } = client()
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .onRequest("session/request_permission", () => ({ outcome: { outcome: "selected", optionId: choices.shift() } }))
    .connect({ readable: wire.readable.pipeThrough(tap()), writable: outgoing.writable });
  await agent.request("initialize", { protocolVersion: 1 });
  const quit = async () => {
    running.stdin.end();
    const { exitCode, stdout, stderr } = await running;
    expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: "" });
    for (const line of stdout.split("\n")) expect(JSON.parse(line).jsonrpc).toBe("2.0");
    expect(faultsIn(frames)).toEqual([]);
  };
  const prompt = (sessionId, text) => agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
  return { agent, updates, prompt, quit };
}

test("an editor denies, allows and cancels on Claude Code, quits in a turn, and loads the session again", async () => {
  const { drover, model, space, home } = await commandFor("claude");
  const place = { cwd: space.cwd, mcpServers: [] };
  const naps = [604, 605].map((seconds) => `sleep ${seconds}.${process.pid}`);
  for (const name of ["one", "two"]) {
    model.on(`write ${name}`, { write: { path: space.path(name), content: "kiwi\n" } }, { text: "Done." });
  }
  naps.forEach((nap, index) => model.on(`nap ${index}`, { shell: `touch napping; ${nap}` }));

  const first = await editor(drover, ["deny", "allow", "allow", "allow"]);
  const { sessionId } = await first.agent.request("session/new", place);
  expect((await first.prompt(sessionId, "write one")).stopReason).toBe("end_turn");
  await first.prompt(sessionId, "write two");
  expect([await space.read("one"), await space.read("two")]).toEqual([undefined, "kiwi\n"]);
  const diff = { type: "diff", path: space.path("two"), oldText: null, newText: "kiwi\n" };
  expect(first.updates.flatMap(({ content }) => content)).toContainEqual(diff);

  const napping = first.prompt(sessionId, "nap 0");
  await processesStarted(naps[0]);
  await first.agent.notify("session/cancel", { sessionId });
  expect((await napping).stopReason).toBe("cancelled");

  first.prompt(sessionId, "nap 1").catch(() => {});
  await processesStarted(naps[1]);
  await first.quit();
  expect(await liveProcesses(home)).toEqual([]);

  const second = await editor(drover, []);
  expect((await second.agent.request("session/list", {})).sessions).toMatchObject([{ sessionId, title: "write one" }]);
  await second.agent.request("session/load", { sessionId, ...place });
  expect(second.updates.flatMap(({ content }) => content)).toContainEqual(diff);
  model.on("again", { text: "Back." });
  expect((await second.prompt(sessionId, "again")).stopReason).toBe("end_turn");
  expect(model.requests.at(-1).body).toContain("write two");
  await second.quit();
});

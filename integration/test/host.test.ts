// The main job, through the library, on the real agents.
import { createHost, memoryStore, run } from "@drover/backend";
import { claude } from "@drover/driver-claude";
import { codex } from "@drover/driver-codex";
import { assertEventOrder, liveProcesses, offlineModel, processesStarted, workspace } from "@drover/testing";
import { describe, expect, test } from "vitest";

describe.each([
  ["claude", claude],
  ["codex", codex],
])("%s", (name, factory) => {
  test("one session survives cancels, a time limit, failures and a dead process", async () => {
    await using model = await offlineModel();
    await using space = await workspace();
    const { options, home } = await model.agent(name, { retries: 0 });
    await using host = await createHost({ drivers: { [name]: factory(options) }, store: memoryStore() });
    const session = await host.open({ cwd: space.cwd, access: "full" });
    const ask = async (prompt, sendOptions?) => (await session.send(prompt, sendOptions)).result;
    const nap = `sleep 600.${process.pid}1`;
    model.on("nap", { shell: nap });
    model.on("bad key", { error: 401 });
    model.on("too fast", { error: 429 });

    expect(await ask("The word is okapi")).toMatchObject({ status: "completed", text: "OK." });

    const early = await session.send("nap now");
    await early.cancel();
    expect(await early.result).toMatchObject({ status: "interrupted", reason: "cancelled" });

    const late = await session.send("nap again");
    await processesStarted(nap);
    await late.cancel();
    expect(await late.result).toMatchObject({ status: "interrupted", reason: "cancelled" });
    expect(await liveProcesses(nap)).toEqual([]);
    const events = [];
    for await (const event of late) events.push(event);
    assertEventOrder(events);

    expect(await ask("nap briefly", { limits: { timeoutMs: 300 } })).toMatchObject({ error: { code: "timeout" } });
    expect(await ask("bad key")).toMatchObject({ status: "failed", error: { code: "auth" } });
    expect(await ask("too fast")).toMatchObject({ status: "failed", error: { code: "rate_limited" } });

    const doomed = await session.send("nap for good");
    await processesStarted(nap);
    const [agent] = (await liveProcesses(home)).filter(({ command }) => /stream-json|app-server/.test(command));
    process.kill(agent.pid, "SIGKILL");
    expect(await doomed.result).toMatchObject({ status: "failed", error: { code: "agent_exited" } });

    expect(await ask("Which word?")).toMatchObject({ status: "completed" });
    expect(JSON.stringify((await model.received("Which word?")).messages)).toContain("okapi");
    await session.close();
    expect(await liveProcesses(home)).toEqual([]);
  });

  test("a session adopts what run() began, with one process per turn and usage that adds up", async () => {
    await using model = await offlineModel();
    await using space = await workspace();
    const { options, home } = await model.agent(name);
    let resume;
    const onEvent = (event) => (resume = event.agentSessionId ?? resume);
    const first = await run(factory(options), "one", { cwd: space.cwd, onEvent });
    expect(await liveProcesses(home)).toEqual([]);

    await using host = await createHost({ drivers: { [name]: factory(options) }, store: memoryStore() });
    const session = await host.open({ cwd: space.cwd, resume, keepAlive: false });
    for (const prompt of ["two", "three"]) await (await session.send(prompt)).result;
    expect(await liveProcesses(home)).toEqual([]);

    expect((await session.history()).map(({ text }) => text)).toEqual(["one", "OK.", "two", "OK.", "three", "OK."]);
    expect(first.usage.inputTokens + (await session.info()).usage.inputTokens).toBe(model.served.inputTokens);
  });
});

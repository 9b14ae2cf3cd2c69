import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { createHost } from "@drover/backend";
import { sqliteStore } from "@drover/store-sqlite";
import { scriptedDriver, workspace } from "@drover/testing";
import { expect, onTestFinished, test } from "vitest";

async function openCopy() {
  const { outside, close } = await workspace();
  onTestFinished(close);
  const path = join(outside, "store.db");
  await copyFile(new URL("../fixtures/store-v1/store.db", import.meta.url), path);

  // The agent that wrote the fixture took its own records with it, so this one notes a resume and starts afresh.
  const agent = scriptedDriver("Continued.");
  const resumed = [];
  const open = ({ resume, ...options }) => {
    resumed.push(resume);
    return agent.open(options);
  };
  const host = await createHost({ drivers: { scripted: { ...agent, open } }, store: sqliteStore(path) });
  onTestFinished(() => host.close());
  return { host, agent, resumed };
}

async function wholeLog(session) {
  const events = [];
  for await (const event of session.events()) events.push(event);
  const { lastSeq } = await session.info();
  expect(events.map(({ seq }) => seq)).toEqual(Array.from({ length: lastSeq }, (_, index) => index + 1));
  return events;
}

const resultOf = async (session, turnId) => (await session.turn(turnId)).result;

test("a store of format 1 opens whole, and its crash is recovered (F34)", async () => {
  const { host, agent } = await openCopy();
  const { sessions } = await host.list();
  expect(sessions.map(({ id }) => id).toSorted()).toEqual(["crashed", "finished", "waiting"]);

  const finished = await host.session("finished");
  expect(await finished.info()).toMatchObject({ status: "closed", turns: 3, usage: { inputTokens: 10 } });
  expect(await resultOf(finished, "completed")).toMatchObject({ status: "completed", text: "Hello, wörld 😀" });
  expect(await resultOf(finished, "failed")).toMatchObject({ status: "failed", error: { code: "model_error" } });
  expect((await resultOf(finished, "long")).text).toBe("long ".repeat(14_000));
  expect((await wholeLog(finished)).at(-1).type).toBe("session.closed");

  const crashed = await host.session("crashed");
  expect(await resultOf(crashed, "running")).toMatchObject({ status: "interrupted", reason: "host_lost" });
  expect(await resultOf(crashed, "queued")).toMatchObject({ status: "interrupted" });
  const events = await wholeLog(crashed);
  expect(events.filter(({ type }) => type === "tool.completed")).toHaveLength(1);
  expect(events.findLast(({ type }) => type === "turn.queued").input).toEqual([{ type: "text", text: "Next" }]);
  expect(agent.prompts).toEqual([]);
});

test("the sessions in a store of format 1 can be continued", async () => {
  const { host, agent, resumed } = await openCopy();
  for (const id of ["finished", "crashed"]) {
    const { agentSessionId } = await (await host.session(id)).info();
    const session = await host.open({ id });
    expect(await (await session.send("Go on")).result).toMatchObject({ status: "completed", text: "Continued." });
    expect(agentSessionId).toBeDefined();
    expect(resumed.at(-1)).toBe(agentSessionId);
    await wholeLog(session);
  }

  const waiting = await host.session("waiting");
  const approvals = await waiting.approvals();
  expect(approvals).toMatchObject([{ command: "./deploy" }]);
  expect(await (await waiting.decide(approvals[0].id, "allow")).result).toMatchObject({ status: "completed" });
  expect(JSON.stringify(agent.prompts.at(-1))).toContain("./deploy");
  expect(await waiting.approvals()).toEqual([]);
  await wholeLog(waiting);
});

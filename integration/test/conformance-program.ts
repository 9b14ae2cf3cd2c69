import { createHost, memoryStore } from "@drover/backend";
import { assertEventOrder, liveProcesses, offlineModel, workspace } from "@drover/testing";
import { expect } from "vitest";

/** What a product does with an agent: an edit, a command and a follow-up. Nothing in it depends on which agent. */
export async function sameProgram(name, factory, access) {
  await using model = await offlineModel();
  await using work = await workspace({ git: true });
  const { options, home } = await model.agent(name);
  model.on(
    "Write a greeting",
    { write: { path: work.path("greeting.txt"), content: "hello\n" } },
    { shell: "tr a-z A-Z < greeting.txt > loud.txt", escalate: true },
    { text: "Written, and made loud." },
  );
  model.on("What did you do?", ({ messages }) => ({
    text: `I said: ${messages.findLast(({ role }) => role === "assistant").text}`,
  }));

  const asked = [];
  await using host = await createHost({
    drivers: { agent: factory(options) },
    store: memoryStore(),
    approve: ({ kind }) => (asked.push(kind), "allow"),
  });
  const session = await host.open({ cwd: work.cwd, access });

  const turn = await session.send("Write a greeting");
  const events = [];
  for await (const event of turn) events.push(event);
  assertEventOrder(events);
  expect(await turn.result).toMatchObject({ status: "completed", text: "Written, and made loud.", denied: [] });
  expect([await work.read("greeting.txt"), await work.read("loud.txt")]).toEqual(["hello\n", "HELLO\n"]);
  expect(events.filter(({ type }) => type === "tool.started").map(({ kind }) => kind)).toEqual(["edit", "command"]);
  expect(asked).toEqual(access === "full" ? [] : ["command"]);

  const followUp = await session.send("What did you do?");
  expect(await followUp.result).toMatchObject({ status: "completed", text: "I said: Written, and made loud." });
  await session.close();
  expect(await liveProcesses(home)).toEqual([]);
}

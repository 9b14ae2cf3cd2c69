import { setTimeout as sleep } from "node:timers/promises";
import { createHost, memoryStore } from "@drover/backend";
import { liveProcesses, offlineModel, workspace } from "@drover/testing";
import fc from "fast-check";
import { expect } from "vitest";
import { agents } from "./agents.ts";

/** How many times a steer is raced against each way for a turn to end. */
type Rounds = Record<"finish" | "interrupt" | "death", number>;

/**
 * Races `session.steer` against the end of a turn, and judges each delivery by what the model received. The offsets
 * only choose the moment: every assertion holds for any of them. Gives the deliveries.
 *
 * @param program - Matches the command line of the agent's own process.
 */
export async function raceSteers(name: string, program: RegExp, rounds: Rounds) {
  await using model = await offlineModel();
  await using space = await workspace();
  const { options, home } = await model.agent(name, { retries: 0 });
  const { factory } = agents.find((agent) => agent.name === name)!;
  await using host = await createHost({ drivers: { [name]: factory(options) }, store: memoryStore() });
  const session = await host.open({ cwd: space.cwd, access: "full" });
  const ask = async (prompt) => (await session.send(prompt)).result;
  expect(await ask("Hello")).toMatchObject({ status: "completed" });

  const endings = Object.entries(rounds).flatMap(([ending, times]) => Array.from({ length: times }, () => ending));
  const offsets = fc.sample(fc.noBias(fc.tuple(fc.nat(120), fc.integer({ min: -15, max: 60 }))), {
    seed: 4,
    numRuns: endings.length,
  });
  const raced = [];
  for (const [round, ending] of endings.entries()) {
    const [prompt, word] = [`Work ${round}.`, `okapi-${round}.`];
    const [steerMs, gapMs] = offsets[round];
    const last = { text: "A last message that comes in a few pieces.", paceMs: 5 };
    model.on(prompt, ...(round % 2 === 0 ? [{ shell: "sleep 0.03" }, last] : [last]));
    const victims = (await liveProcesses(home)).filter(({ command }) => program.test(command));
    expect(victims).not.toEqual([]);

    const turn = await session.send(prompt);
    await model.received(prompt);
    // A turn ends a few milliseconds after its last message, which an offset from its start would seldom hit.
    const moment =
      ending === "finish" && round >= rounds.finish / 2
        ? lastMessage(turn).then(() => round % 2 === 0 && sleep(steerMs % 10))
        : sleep(steerMs);
    const [steered, result] = await Promise.all([
      moment.then(() => session.steer(word)),
      turn.result,
      sleep(Math.max(0, steerMs + gapMs)).then(async () => {
        if (ending === "interrupt") await session.interrupt();
        if (ending === "death") process.kill(victims.at(-1).pid, "SIGKILL");
      }),
    ]);
    if (ending === "finish") expect(result).toMatchObject({ status: "completed" });
    const own = await steered.turn?.result;
    // A kill after the last turn may be noticed only by the next one.
    if (ending === "death") await ask(`Wake ${round}.`);
    const settled = model.requests.length;
    expect(await ask(`Check ${round}.`)).toMatchObject({ status: "completed" });
    raced.push({ ending, word, prompt, delivery: steered.delivery, own, settled });
  }

  // Judged last, so that a message that turns up in a later round counts too.
  for (const { ending, word, prompt, delivery, own, settled } of raced) {
    const label = JSON.stringify({ word, delivery, ending, own });
    const counts = model.requests.map(({ body }) => body.split(word).length - 1);
    const first = counts.indexOf(1);
    expect(Math.max(...counts), label).toBeLessThanOrEqual(1);
    expect(own !== undefined, label).toBe(delivery === "queued");
    if (ending === "finish") expect(own?.status ?? delivery, label).toMatch(/^(completed|injected)$/);
    if (delivery === "injected" || own?.status === "completed") {
      expect(counts.slice(0, settled), label).toContain(1);
    }
    if (own?.status === "completed") expect(model.requests[first].prompt, label).toContain(word);
    if (own?.status === "completed") expect(model.requests[first].prompt, label).not.toContain(prompt);
    if (own?.reason === "preceding_turn") expect(first, label).toBe(-1);
  }
  return raced.map(({ delivery }) => delivery);
}

async function lastMessage(turn) {
  for await (const event of turn) if (event.type === "message.completed") return;
}

// Kills real host processes at seeded points. The seed fixes the aims; the scheduler adds its own spread.
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createHost } from "@drover/backend";
import { sqliteStore } from "@drover/store-sqlite";
import { processesGone, workspace } from "@drover/testing";
import { expect, test } from "vitest";
import { fakeDriver } from "../support/crash/fake-driver.mjs";
import { readLedger } from "../support/crash/ledger.ts";
import { live, phasesOf, planLives } from "../support/crash/lives.ts";
import { collect, expectKept, expectLost, expectSettled, ofType, unfinished } from "../support/crash/log.ts";

const seed = Number(process.env.CRASH_SEED ?? 1);

test("F33 F34 F37: sessions on one store survive 200 kills", { timeout: 600_000 }, async () => {
  await using space = await workspace();
  const store = space.path("store/sessions.db");
  const waiting = [...planLives({ seed, sessions: 12, lives: 17 }).entries()];
  const deaths = [];

  async function lane() {
    for (let next; (next = waiting.shift());) {
      const [index, plan] = next;
      const site = { store, id: `session-${index}`, cwd: space.path(`session-${index}`) };
      await mkdir(site.cwd);
      await writeFile(join(site.cwd, "ledger"), "");
      const lived = await killInTurn(site, plan);
      await expectRecovery(site, lived);
      deaths.push(...lived);
    }
  }
  const lanes = await Promise.allSettled([1, 2, 3].map(() => lane()));
  for (const { reason } of lanes) if (reason) throw reason;

  expect(deaths.length).toBeGreaterThanOrEqual(200);
  const spread = {};
  for (const [phase, hit] of deaths.flatMap(({ phases }) => phases)) spread[phase] = (spread[phase] ?? 0) + Number(hit);
  for (const [phase, count] of Object.entries(spread))
    expect(count, JSON.stringify({ phase, spread })).toBeGreaterThanOrEqual(5);
});

/** Each host is the successor of the one before. In between, the store is read with no host, so nothing recovers. */
async function killInTurn(site, plan) {
  const log = [];
  const deaths = [];
  let retry;
  for (const [life, fate] of plan.entries()) {
    const marker = `${site.cwd}/life-${life}.`;
    const before = unfinished(log);
    const trace = await live({ ...site, ...fate, life, marker, retry });
    log.push(...(await readAfter(site, log.length)));

    expectKept(
      log,
      trace.flatMap(({ event }) => event ?? []),
    );
    const write = trace.findLast(({ to }) => to !== undefined);
    if (write) expect([write.from - 1, write.to], "a write is whole or absent").toContain(log.length);
    const inputs = ofType(log, "turn.queued").map(({ input }) => input[0].text);
    for (const { mark, prompt } of trace) if (mark === "sent") expect(inputs).toContain(prompt);

    // The watchdog of the host before has had this whole life to do its work.
    if (life > 0) await processesGone(deaths.at(-1).marker);
    const left = unfinished(log);
    deaths.push({ marker, left, log: [...log], phases: phasesOf(trace, before, left) });
    retry = trace.findLast(({ mark }) => mark === "sending")?.prompt ?? retry;
  }
  await processesGone(deaths.at(-1).marker);
  return deaths;
}

async function readAfter({ store, id }, after) {
  const connection = await sqliteStore(store).open();
  const events = [];
  for (let page; (page = await connection.read(id, events.at(-1)?.seq ?? after)).length > 0;) events.push(...page);
  await connection.close();
  return events;
}

/** A last host takes over. The log must then agree with each death, and with the agent's own record. */
async function expectRecovery({ store, id, cwd }, deaths) {
  const marker = `${cwd}/last`;
  await using host = await createHost({ drivers: { fake: fakeDriver({ marker }) }, store: sqliteStore(store) });
  const session = await host.open({ id, cwd, access: "workspace-write" });
  for (const request of await session.approvals()) await (await session.decide(request.id, "allow")).result;
  const last = await (await session.send("recall wlast")).result;
  await session.close();
  await processesGone(marker, 0);

  const log = await collect(session.events());
  expectKept(log, deaths.at(-1).log);
  expectSettled(log);
  for (const { left } of deaths) expectLost(log, left);
  expect(ofType(log, "turn.ended").filter(({ result }) => result.status === "failed")).toEqual([]);
  expect(ofType(log, "approval.resolved").filter(({ decision }) => decision !== "allow")).toEqual([]);

  const { conversations, heard, told, ran } = await readLedger(cwd);
  for (const words of [heard, told, ran]) expect(words, "nothing is done twice").toEqual([...new Set(words)]);
  expect(conversations).toHaveLength(1);
  expect(last).toMatchObject({ status: "completed", text: `${heard.join(" ")} ` });
  expectAgreement(log, heard, ran);
}

function expectAgreement(log, heard, ran) {
  const wordOf = ({ input }) => input[0].text.split(" ")[1];
  const [turns, steers] = [ofType(log, "turn.queued"), ofType(log, "steer.requested")];
  expect([...turns, ...steers].map(wordOf), "stored before it is sent").toEqual(expect.arrayContaining(heard));
  const asked = ofType(log, "approval.requested").map(({ request }) => request.command);
  expect(asked).toEqual(expect.arrayContaining(ran.map((word) => `run ${word}`)));

  for (const { steerId, delivery } of ofType(log, "steer.resolved")) {
    if (delivery === "injected") expect(heard).toContain(wordOf(steers.find((steer) => steer.steerId === steerId)));
  }
  for (const { turnId, result } of ofType(log, "turn.ended")) {
    if (result.status !== "completed") continue;
    const turn = turns.find((queued) => queued.turnId === turnId);
    const remembered = result.text.trim().split(" ");
    expect(remembered, `the memory of ${turnId}`).toEqual(heard.slice(0, remembered.length));
    const { continues } = turn.options;
    if (continues) expect(ran).toContain(continues.request.command.split(" ")[1]);
    else expect(remembered).toContain(wordOf(turn));
  }
}

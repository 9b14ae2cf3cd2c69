// Two hosts on one store: the owner in a child process, and a second in this one.
import { readFile } from "node:fs/promises";
import { createHost, memoryStore } from "@drover/backend";
import { sqliteStore } from "@drover/store-sqlite";
import { liveProcesses, processesGone, workspace } from "@drover/testing";
import { expect, onTestFinished, test } from "vitest";
import { fakeDriver } from "../support/crash/fake-driver.mjs";
import { readLedger } from "../support/crash/ledger.ts";
import { collect, expectKept, expectSettled, ofType } from "../support/crash/log.ts";
import { startOwner } from "../support/crash/owner.ts";

/** The owner runs the turn `work w1`, which waits for an approval. */
async function twoHosts({ warm = false, ...settings } = {}) {
  const space = await workspace();
  const store = space.path("../store/sessions.db");
  const [theirs, ours] = [space.path("theirs"), space.path("ours")];
  const drivers = { fake: fakeDriver({ marker: ours }) };
  const host = await createHost({ drivers, store: sqliteStore(store), approve: () => "wait" });
  onTestFinished(async () => {
    await host.close();
    // The marker is in the owner's arguments too, and its watchdog needs a moment.
    await processesGone(theirs);
    await space.close();
  });
  const open = { id: "shared", cwd: space.cwd, ...settings };
  const options = { marker: theirs, stubborn: true };
  const owner = startOwner({ store, driver: "fake", options, open, prompts: ["work w1"], warm });
  const { request } = await owner.shows("approval.requested");
  const session = await host.session("shared");
  return { space, host, owner, session, request, theirs, ours, ledger: () => readLedger(space.cwd) };
}

test("F37: a second host reads, follows, sends, steers, decides and interrupts through the owner", async () => {
  const { host, owner, session, request, theirs, ours, ledger } = await twoHosts();
  const following = (async () => {
    const events = [];
    for await (const event of session.events({ follow: true })) {
      if (events.push(event) && event.type === "session.closed") break;
    }
    return events;
  })();
  expect(await session.info()).toMatchObject({ status: "waiting", runningTurnId: "work w1", approvals: 1 });
  expect((await host.list({ status: "waiting" })).sessions).toMatchObject([{ id: "shared" }]);
  expect(await session.approvals()).toEqual([request]);

  const queued = await session.send("recall w2");
  expect(await session.steer("recall w1-steer")).toEqual({ delivery: "injected" });
  const decided = await session.decide(request.id, "allow");
  expect(await decided.result).toMatchObject({ turnId: "work w1", status: "completed", text: "w1 w1-steer " });
  expect(await queued.result).toMatchObject({ status: "completed", text: "w1 w1-steer w2 " });

  const [running, behind] = [await session.send("work w3"), await session.send("recall w4")];
  await owner.shows("approval.requested", ({ turnId }) => turnId === running.id);
  await session.interrupt();
  expect(await running.result).toMatchObject({ status: "interrupted", reason: "cancelled" });
  expect(await behind.result).toMatchObject({ status: "interrupted", reason: "preceding_turn" });
  expect(await session.approvals()).toEqual([]);
  expect(await liveProcesses(ours)).toEqual([]);

  await session.close();
  expect(await liveProcesses(theirs)).toMatchObject([{ pid: owner.pid }]);
  await owner.shows("session.closed");
  expect(await following).toEqual(owner.shown);
  expectSettled(owner.shown);

  const resumed = await (await host.open({ id: "shared" })).send("recall w5");
  expect(await resumed.result).toMatchObject({ text: "w1 w1-steer w2 w3 w5 " });
  expect(await ledger()).toMatchObject({ ran: ["w1"] });
});

test("F37: a send that is retried with its id runs once, whichever host gets it", async () => {
  const { owner, session, request, ledger } = await twoHosts();
  const retry = (prompt) => session.send(prompt, { id: prompt });
  const turns = await Promise.all(["work w1", "recall w2", "recall w2"].map(retry));
  await session.decide(request.id, "allow");
  const results = await Promise.all(turns.map(({ result }) => result));
  expect(results).toMatchObject([{ text: "w1 " }, { text: "w1 w2 " }, { text: "w1 w2 " }]);

  await owner.kill();
  expect(await (await retry("recall w2")).result).toEqual(results[1]);
  expect(await (await session.turn("work w1")).result).toEqual(results[0]);
  expect(await ledger()).toMatchObject({ heard: ["w1", "w2"], ran: ["w1"] });
  expect(ofType(await collect(session.events()), "turn.queued")).toHaveLength(2);
});

test("F34: a follower that only waits learns that the owner died", async () => {
  const { owner, session, request, ledger } = await twoHosts();
  const [turn, queued] = [await session.turn("work w1"), await session.send("recall w2")];
  const following = collect(turn);
  await owner.kill();

  expect(await turn.result).toMatchObject({ status: "interrupted", reason: "host_lost" });
  expect(await queued.result).toMatchObject({ status: "interrupted" });
  expect((await following).at(-1)).toMatchObject({ type: "turn.ended", result: { reason: "host_lost" } });
  expect(await session.approvals()).toEqual([request]);
  expectKept(await collect(session.events()), owner.shown);
  expect(await ledger()).toMatchObject({ heard: ["w1"], ran: [] });
});

test("F37: an exclusive session keeps another process out of its workspace, until its host dies", async () => {
  const { space, host, owner, theirs, ours } = await twoHosts({ exclusive: true });
  const rival = () => host.open({ id: "rival", cwd: space.cwd, exclusive: true });
  await expect(rival()).rejects.toMatchObject({ code: "session_busy" });
  expect(await liveProcesses(ours)).toEqual([]);
  await (await host.open({ cwd: space.outside, exclusive: true })).close();

  await killWithWatchdog(owner);
  expect(await liveProcesses(theirs)).not.toEqual([]);
  const session = await rival();
  expect(await liveProcesses(theirs)).toEqual([]);
  expect(await (await session.send("recall w2")).result).toMatchObject({ status: "completed", text: "w2 " });
});

test("F33: a successor clears what a dead host and a dead watchdog left, and nothing else", async () => {
  const { space, host, owner, session, theirs, ours } = await twoHosts();
  // The same program, with the same daemon, under the same session id and folder, but of another store.
  const store = sqliteStore(space.path("../other/sessions.db"));
  const strangers = space.path("strangers");
  await using other = await createHost({ drivers: { fake: fakeDriver({ marker: strangers }) }, store });
  await (
    await (await other.open({ id: "shared", cwd: space.cwd })).send("recall w8")
  ).result;
  await (
    await (await host.open({ id: "neighbour", cwd: space.cwd })).send("recall w9")
  ).result;
  const pidsOf = async (marker) => (await liveProcesses(marker)).map(({ pid }) => pid);
  const unrelated = [await pidsOf(strangers), await pidsOf(ours)];
  expect(unrelated.flat()).toHaveLength(4);

  await killWithWatchdog(owner);
  // The agent leaves when its input ends. Its daemon stays.
  await expect.poll(() => liveProcesses(theirs)).toMatchObject([{ command: "sleep 600" }]);

  const turn = await session.send("recall w2");
  expect(await turn.result).toMatchObject({ status: "completed", text: "w1 w2 " });
  expect(await liveProcesses(theirs)).toEqual([]);
  expect([...(await pidsOf(strangers)), ...(await pidsOf(ours))]).toEqual(expect.arrayContaining(unrelated.flat()));
});

test("F33: a successor clears what a session's spare left, and a copy of the session in another store does not", async () => {
  const { owner, session, theirs, ours } = await twoHosts({ warm: true });
  await killWithWatchdog(owner);
  await expect.poll(() => liveProcesses(theirs)).toMatchObject([{ command: "sleep 600" }]);
  await session.info();
  expect(await liveProcesses(theirs)).toEqual([]);

  const live = await twoHosts({ warm: true });
  const before = await liveProcesses(live.theirs);
  await using other = await createHost({ drivers: { fake: fakeDriver({ marker: ours }) }, store: memoryStore() });
  expect(await (await other.restore(await live.session.snapshot())).info()).toMatchObject({ turns: 1 });
  expect(await liveProcesses(live.theirs)).toEqual(before);
});

/** The host is stopped first, or it would replace its watchdog. */
async function killWithWatchdog(owner) {
  process.kill(owner.pid, "SIGSTOP");
  const children = (await readFile(`/proc/${owner.pid}/task/${owner.pid}/children`, "utf8")).split(" ").map(Number);
  const watchdogs = (await liveProcesses("drover-watchdog")).filter(({ pid }) => children.includes(pid));
  expect(watchdogs).toHaveLength(1);
  process.kill(watchdogs[0].pid, "SIGKILL");
  await owner.kill();
}

// A host that takes over a session and works on it until it is killed. It prints one JSON line for each thing that it
// does or sees, and its death comes `delayMs` after the `nth` line with the mark `at`.
import { spawn } from "node:child_process";
import { writeSync } from "node:fs";
import { createHost } from "@drover/backend";
import { sqliteStore } from "@drover/store-sqlite";
import { fakeDriver } from "./fake-driver.mjs";

const { store, id, cwd, life, marker, stubborn, retry, aim } = JSON.parse(process.argv[2]);

// A timer of this process could not fire inside a synchronous write.
const fuse = `read _ && sleep ${aim.delayMs / 1000} && kill -9 $PPID`;
const killer = aim.delayMs > 0 ? spawn("/bin/sh", ["-c", fuse], { stdio: ["pipe", "ignore", "ignore"] }) : undefined;
let hits = 0;

function trace(mark, details) {
  writeSync(1, `${JSON.stringify({ mark, ...details })}\n`);
  if (mark !== aim.at || ++hits !== aim.nth) return;
  if (killer) killer.stdin.write("\n");
  else process.kill(process.pid, "SIGKILL");
}

/** The real store, with a mark around each claim and each write. */
async function openTraced() {
  const connection = await sqliteStore(store).open();
  return replacing(connection, "claim", async (...args) => {
    const lease = await connection.claim(...args);
    if (!lease) return undefined;
    trace("claimed");
    return replacing(lease, "append", async (events, checkpoint) => {
      const big = events.some(({ type }) => type === "tool.output.delta");
      trace(big ? "big write" : "write", { from: events[0]?.seq, to: events.at(-1)?.seq });
      await lease.append(events, checkpoint);
      trace("wrote");
    });
  });
}

function replacing(object, name, method) {
  const own = (key) => (typeof object[key] === "function" ? object[key].bind(object) : object[key]);
  return new Proxy(object, { get: (_, key) => (key === name ? method : own(key)) });
}

async function send(prompt) {
  trace("sending", { prompt });
  const turn = await session.send(prompt, { id: prompt });
  trace("sent", { prompt });
  return turn;
}

/** Steers the turn while its approval waits, and then allows it. */
async function see(turn, word) {
  for await (const event of turn) {
    trace("read", { event });
    if (event.type !== "approval.requested" || event.request.command !== `run ${word}`) continue;
    if (!(await session.approvals()).some((request) => request.id === event.request.id)) continue;
    await session.steer(`recall ${word}-steer`);
    await session.decide(event.request.id, "allow");
  }
}

trace("starting");
const host = await createHost({
  drivers: { fake: fakeDriver({ marker, stubborn }) },
  store: { open: openTraced },
  approve: () => "wait",
  onEvent: (event) => trace(event.type, { event }),
});
const session = await host.open({ id, cwd, access: "workspace-write" });
trace("opened");

for (const request of await session.approvals()) await (await session.decide(request.id, "allow")).result;
// A client that got no answer from the last host asks this one again.
if (retry) await see(await send(retry), retry.split(" ")[1]);
await (
  await send(`recall w${life}`)
).result;

for (let round = 1; ; round++) {
  const word = `w${life}-${round}`;
  const turn = await send(`${aim.at === "big write" ? "big" : "work"} ${word}`);
  const [, queued] = await Promise.all([see(turn, word), send(`recall ${word}-queued`)]);
  await queued.result;
}

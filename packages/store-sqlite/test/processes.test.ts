import { readdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { setImmediate as breathe } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { child, echo, entry, newPath, open } from "./setup.ts";

const owning = `const lease = await (await sqliteStore(path).open()).claim("s", async (command) => (say(command), command));`;

test("processes create the file together, and take turns at one session (F37)", async () => {
  const path = newPath();
  const racers = Array.from({ length: 5 }, () =>
    child(
      path,
      `await import("libsql");
       say("ready");
       await new Promise((go) => process.stdin.once("data", go));
       const connection = await sqliteStore(path).open();
       for (let done = 0; done < 30; ) {
         const lease = await connection.claim("s", async () => null);
         if (lease) {
           await lease.append(...entry("s", ((await connection.checkpoint("s"))?.info.lastSeq ?? 0) + 1));
           await lease.release();
           done++;
         }
         await new Promise((resume) => setTimeout(resume, 1));
       }
       await connection.close();
       say(connection.id);`,
    ),
  );
  await Promise.all(racers.map((racer) => racer.next()));
  for (const racer of racers) racer.process.stdin.write("go");
  const ids = await Promise.all(racers.map((racer) => racer.next()));
  const connection = await open(path);
  expect(new Set(ids)).toEqual(new Set([connection.id]));
  expect((await connection.read("s", 0)).map(({ seq }) => seq)).toEqual(
    Array.from({ length: 150 }, (_, index) => index + 1),
  );
  expect(readdirSync(`${path}-locks`)).toEqual([]);
});

test("a crash frees the session at once, though the owner's child lives on (F33)", async () => {
  const path = newPath();
  const owner = child(path, `${owning} say((await import("node:child_process")).spawn("sleep", ["60"]).pid);`);
  const orphan = await owner.next();
  onTestFinished(() => void process.kill(orphan, "SIGKILL"));
  await owner.kill();
  expect(await (await open(path)).claim("s", echo)).toBeDefined();
  expect(readdirSync(`${path}-locks`)).toHaveLength(1);
});

test("testing a lock in its own process does not drop it", async () => {
  const path = newPath();
  await (await open(path)).claim("s", echo);
  const neighbour = await open(path);
  expect(await neighbour.claim("s", echo)).toBeUndefined();
  await neighbour.close();
  expect(await child(path, `${owning} say(lease === undefined);`).next()).toBe(true);
});

test("an owner whose lock file was removed is fenced, and learns of its loss (F37)", async () => {
  const path = newPath();
  const connection = await open(path);
  const [writing, idle] = [await connection.claim("a", echo), await connection.claim("b", echo)];
  rmSync(`${path}-locks`, { recursive: true });
  const successor = await open(path);
  for (const id of ["a", "b"]) await (await successor.claim(id, echo)).append(...entry(id, 1, "new"));
  await expect(writing.append(...entry("a", 2, "old"))).rejects.toMatchObject({ code: "store" });
  for (const lease of [writing, idle]) expect(await lease.lost).toMatchObject({ code: "store" });
  expect(await connection.read("a", 0)).toMatchObject([{ text: "new" }]);
  expect(await connection.claim("a", echo)).toBeUndefined();
});

test("appends wait for a busy database, while reads and the event loop go on", async () => {
  const path = newPath();
  const connection = await open(path);
  const lease = await connection.claim("s", echo);
  const blocker = child(
    path,
    `const db = new (await import("libsql")).default(path);
     db.exec("BEGIN IMMEDIATE");
     setInterval(() => db, 1000);
     say("ready");`,
  );
  await blocker.next();
  const appending = lease.append(...entry("s", 1));
  expect(await Promise.race([appending, breathe("waiting")])).toBe("waiting");
  expect(await connection.read("s", 0)).toEqual([]);
  await blocker.kill();
  await appending;
  expect(await connection.read("s", 0)).toHaveLength(1);
});

test("a command that a stopped owner does not take in 30 s is withdrawn as session_busy", async () => {
  const path = newPath();
  const owner = child(path, `${owning} say("ready");`);
  await owner.next();
  owner.process.kill("SIGSTOP");
  const connection = await open(path);
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const asking = connection.ask("s", "withdrawn");
  vi.advanceTimersByTime(30_000);
  await expect(asking).rejects.toMatchObject({ code: "session_busy" });
  owner.process.kill("SIGCONT");
  await connection.ask("s", "next");
  expect(await owner.next()).toBe("next");
});

test("connections in one process reach each other with no timer, and hold one only while in use", async () => {
  const path = newPath();
  const [first, second] = [await open(path), await open(path)];
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const leases = [await first.claim("a", echo), await first.claim("b", echo)];
  const wake = vi.fn();
  const stops = [first.watch("a", () => {}), second.watch("a", wake)];
  expect(vi.getTimerCount()).toBe(2);
  await leases[0].append(...entry("a", 1));
  expect(wake).toHaveBeenCalled();
  expect(await second.ask("b", 1)).toEqual({ status: "answered", reply: 1 });
  for (const stop of stops) stop();
  for (const lease of leases) await lease.release();
  await breathe();
  expect(vi.getTimerCount()).toBe(0);
});

test("libsql loads on open, and neither a release nor a close leaves a descriptor or a file", async () => {
  const path = newPath();
  const user = child(
    path,
    `const { readdirSync } = await import("node:fs");
     const { cache } = (await import("node:module")).createRequire(path);
     const count = () => readdirSync("/dev/fd").length;
     const store = sqliteStore(path);
     say(Object.keys(cache).some((file) => file.includes("libsql")));
     await (await store.open()).close();
     const closed = count();
     const connection = await store.open();
     const opened = count();
     for (let index = 0; index < 20; index++) {
       const lease = await connection.claim("s" + index, async () => null);
       await connection.claim("s" + index, async () => null);
       await lease.append(...entry("s" + index, 1));
       await connection.ask("s" + index, 1);
       await connection.read("s" + index, 0);
       await lease.release();
     }
     await new Promise(setImmediate);
     const released = count() - opened;
     await connection.close();
     say({ released, closed: count() - closed });`,
  );
  expect(await user.next()).toBe(false);
  expect(await user.next()).toEqual({ released: 0, closed: 0 });
  expect(readdirSync(dirname(path), { recursive: true })).toEqual(["store.db", "store.db-locks"]);
});

test("an owner that never closes does not keep its process alive", async () => {
  const owner = child(newPath(), owning);
  owner.process.stdin.end();
  expect(await owner.exited).toEqual([0, null]);
});

import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { sqliteStore } from "../dist/index.js";
import { child, contents, echo, entry, folder, newPath, open, sizeOf, sql } from "./setup.ts";

const refusal = (message) => ({ code: "store", message: expect.stringMatching(message) });

test("creates folders and files for their owner alone, whatever the path holds", async () => {
  const root = folder();
  const connection = await open(join(root, "it's a ?#% folder", "deep", "store.db"));
  await (await connection.claim("../../s", echo)).append(...entry("../../s", 1));
  await open(join(root, "it's a ?#% folder", "deep", "store.db"));
  const made = readdirSync(root, { recursive: true }).map((name) => statSync(join(root, name)));
  expect(made).toHaveLength(7);
  for (const stats of made) expect(stats.mode & 0o777).toBe(stats.isDirectory() ? 0o700 : 0o600);
});

test("adopts an empty file, and knows it under another name", async () => {
  const path = newPath();
  writeFileSync(path, "", { mode: 0o644 });
  symlinkSync(path, `${path}.link`);
  await (await open(path)).claim("s", echo);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(await (await open(`${path}.link`)).claim("s", echo)).toBeUndefined();
  expect((await open(newPath())).id).not.toBe((await open(path)).id);
});

test.each(["", ":memory:", undefined])("refuses the path %j", (path) => {
  expect(() => sqliteStore(path)).toThrow(expect.objectContaining({ code: "invalid_options" }));
});

test.each([
  ["text", async (path) => writeFileSync(path, "notes\n".repeat(200)), /not a Drover store/],
  ["one byte", async (path) => writeFileSync(path, "\n"), /not a Drover store/],
  ["another database", async (path) => sql(path, "CREATE TABLE sessions (a)"), /not a Drover store/],
  [
    "another database in WAL mode",
    async (path) => sql(path, "PRAGMA journal_mode = WAL; CREATE TABLE t (a)"),
    /not a Drover/,
  ],
  [
    "a newer format",
    async (path) => {
      await (await open(path)).close();
      sql(path, "PRAGMA user_version = 2");
    },
    /format version 2.*Upgrade/,
  ],
])("refuses %s, and changes nothing", async (_name, make, message) => {
  const path = newPath();
  await make(path);
  const before = contents(dirname(path));
  await expect(open(path)).rejects.toMatchObject(refusal(message));
  expect(contents(dirname(path))).toEqual(before);
});

test("leaves the log of another program's crashed database alone", async () => {
  const path = newPath();
  const other = child(
    path,
    `const db = new (await import("libsql")).default(path);
     db.exec("PRAGMA journal_mode = WAL; CREATE TABLE t (a)");
     setInterval(() => db, 1000);
     say("ready");`,
  );
  await other.next();
  await other.kill();
  const files = () => [readFileSync(path, "hex"), readFileSync(`${path}-wal`, "hex")];
  const before = files();
  await expect(open(path)).rejects.toMatchObject(refusal(/not a Drover store/));
  expect(files()).toEqual(before);
});

test("refuses a folder as the file", async () => {
  await expect(open(folder())).rejects.toMatchObject(refusal(/not a Drover store/));
});

test("names a read-only folder, and adds nothing to it", async () => {
  const root = folder();
  const locked = join(root, "locked");
  mkdirSync(locked);
  await (await open(join(locked, "old.db"))).close();
  const before = contents(locked);
  chmodSync(root, 0o755);
  chmodSync(join(locked, "old.db"), 0o666);
  chmodSync(locked, 0o555);
  const user = child(
    locked,
    `await (await sqliteStore(path + "/../loads-the-module.db").open()).close();
     // Permissions do not bind root.
     if (process.getuid() === 0) process.setuid(65534);
     for (const name of ["old.db", "new.db", "sub/new.db"]) {
       await sqliteStore(path + "/" + name).open().then(say, ({ code, message }) => say({ code, message }));
     }`,
  );
  const errors = [await user.next(), await user.next(), await user.next()];
  chmodSync(locked, 0o755);
  for (const error of errors) expect(error).toEqual(refusal(/cannot be written.*permissions/));
  expect(contents(locked)).toEqual(before);
});

test("an append that finds no room fails clearly, keeps the rest, and the session can be released", async () => {
  const path = newPath();
  const writer = child(
    path,
    `const lease = await (await sqliteStore(path).open()).claim("s", async () => null);
     let seq = 1;
     try {
       for (; ; seq++) await lease.append(...entry("s", seq, "x".repeat(5000)));
     } catch ({ code, message }) {
       await lease.release();
       say({ stored: seq - 1, error: { code, message } });
     }`,
    "ulimit -f 2000",
  );
  const { stored, error } = await writer.next();
  expect(error).toEqual(refusal(/disk is full/));
  const connection = await open(path);
  expect(await connection.read("s", 0)).toHaveLength(stored);
  expect((await connection.checkpoint("s")).info.lastSeq).toBe(stored);
  await (await connection.claim("s", echo)).append(...entry("s", stored + 1));
});

test("trims and deletion give the space back", async () => {
  const path = newPath();
  const lease = await (await open(path)).claim("s", echo);
  for (let seq = 1; seq <= 1200; seq++) await lease.append(...entry("s", seq, "x".repeat(10_000)));
  expect(sizeOf(path)).toBeGreaterThan(12e6);
  expect(await lease.trim({ since: new Date(901).toISOString() })).toBe(900);
  expect(sizeOf(path)).toBeLessThan(4e6);
  await lease.delete();
  expect(sizeOf(path)).toBeLessThan(2e5);
});

test("a damaged row harms only its own session, which can still be deleted (F37)", async () => {
  const path = newPath();
  const connection = await open(path);
  const good = await connection.claim("good", echo);
  await good.append(...entry("good", 1));
  const bad = await connection.claim("bad", echo);
  for (const seq of [1, 2]) await bad.append(...entry("bad", seq));

  const whole = Buffer.from(JSON.stringify(entry("bad", 2)[0]));
  const cut = fc.nat(whole.length - 1).map((length) => whole.subarray(0, length));
  const wrongShape = fc.json().map((json) => Buffer.from(json));
  const property = fc.asyncProperty(fc.oneof(cut, wrongShape, fc.uint8Array()), async (bytes) => {
    const text = `CAST(x'${Buffer.from(bytes).toString("hex")}' AS TEXT)`;
    sql(
      path,
      `UPDATE appends SET events = ${text} WHERE last_seq = 2; UPDATE sessions SET info = ${text} WHERE last_seq = 2`,
    );
    expect(await connection.read("bad", 0)).toHaveLength(1);
    await expect(connection.read("bad", 1)).rejects.toMatchObject(refusal(/"bad".*damaged/));
    await expect(connection.checkpoint("bad")).rejects.toMatchObject(refusal(/"bad".*damaged/));
    expect(await connection.list({ limit: 1 })).toMatchObject([{ id: "good" }]);
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
  await good.append(...entry("good", 2));
  await bad.delete();
  expect(await connection.checkpoint("bad")).toBeUndefined();
});

test("a closed connection rejects with store", async () => {
  const connection = await open(newPath());
  await connection.close();
  const calls = [
    connection.read("s", 0),
    connection.claim("s", echo),
    connection.ask("s", 1),
    connection.list({ limit: 1 }),
  ];
  await Promise.all(calls.map((call) => expect(call).rejects.toMatchObject(refusal(/closed/))));
});

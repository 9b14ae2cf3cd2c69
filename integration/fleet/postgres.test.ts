import { once } from "node:events";
import { connect, createServer } from "node:net";
import { fileURLToPath } from "node:url";
import { inspect } from "node:util";
import { createHost } from "@drover/backend";
import { deferred } from "@drover/core";
import { createHandler } from "@drover/server";
import { createClient } from "@drover/server/client";
import { postgresStore } from "@drover/store-postgres";
import { scriptedDriver, storeConformance, workspace } from "@drover/testing";
import { execa } from "execa";
import pg from "pg";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { startPostgres } from "./servers.ts";

const server = await startPostgres();
afterAll(() => server.close());

const serve = async (command) => command;
const event = (seq) => ({ type: "text.delta", messageId: "m", text: "x", seq, at: new Date(0).toISOString() });
const patience = { timeout: 40_000 };
let databases = 0;

async function sql(url, text) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

async function newDatabase() {
  const name = `store_${++databases}`;
  await sql(server.url, `CREATE DATABASE ${name}`);
  return new URL(name, server.url).href;
}

async function open(source) {
  const connection = await postgresStore(source).open();
  onTestFinished(() => connection.close());
  return connection;
}

/** Another address for a database. `meddle` gets both sockets of each connection, before they are joined. */
async function relayTo(database, meddle) {
  const url = new URL(database);
  const port = Number(url.port);
  const relay = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    for (const socket of [near, far]) socket.on("error", () => {});
    meddle(near, far);
    near.pipe(far).pipe(near);
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");
  url.port = relay.address().port;
  const close = () => void relay.close();
  onTestFinished(close);
  return { url: url.href, close };
}

const module = new URL("../../packages/store-postgres/dist/index.js", import.meta.url).href;
const createShared = async () => ({ module, factory: "postgresStore", args: [await newDatabase()] });
for (const { name, run } of storeConformance({ createShared }).cases) test(name, run);

test("hosts that start together make one schema, and a newer format is refused untouched", async () => {
  const url = await newDatabase();
  const all = await Promise.all(Array.from({ length: 8 }, () => open(url)));
  expect(new Set(all.map(({ id }) => id)).size).toBe(1);
  await sql(url, "UPDATE drover.identity SET format = 2; DROP TABLE drover.turns");
  await expect(open(url)).rejects.toThrow(/format version 2.*Upgrade/);
  expect(await sql(url, "SELECT format, to_regclass('drover.turns') AS turns FROM drover.identity")).toEqual([
    { format: 2, turns: null },
  ]);
});

test("500 sessions take one lock and one connection beside the caller's pool, which stays open", async () => {
  const url = await newDatabase();
  const pool = new pg.Pool({ connectionString: url, max: 1 });
  onTestFinished(() => pool.end());
  const store = await open(pool);
  await Promise.all(
    Array.from({ length: 500 }, async (_, id) => (await store.claim(`${id}`, serve)).append([event(1)])),
  );
  const { rows } = await pool.query(`SELECT (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory') AS locks,
    count(*) AS connections FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'`);
  expect(rows).toEqual([{ locks: "1", connections: "2" }]);
  await store.close();
  expect((await pool.query("SELECT FROM drover.owners")).rowCount).toBe(0);
});

test("the database fences an owner that does not know it was replaced (F37)", async () => {
  const url = await newDatabase();
  const store = await open(url);
  const lease = await store.claim("s", serve);
  await sql(url, "UPDATE drover.owners SET token = 'another'");
  await expect(lease.append([event(1)])).rejects.toMatchObject({ code: "store" });
  expect(await lease.lost).toMatchObject({ code: "store" });
  expect(await store.read("s", 0)).toEqual([]);
});

test("a slow append holds up no rival while its owner lives, and holds up the successor until it commits (F37)", async () => {
  const url = await newDatabase();
  const [store, rival, blocker] = [await open(url), await open(url), new pg.Client(url)];
  const lease = await store.claim("s", serve);
  await blocker.connect();
  onTestFinished(() => blocker.end());
  const blocked = "SELECT query FROM pg_stat_activity WHERE wait_event_type = 'Lock'";
  const untilWaiting = (start) =>
    vi.waitUntil(async () => (await sql(url, blocked)).some(({ query }) => query.startsWith(start)), patience);
  // The append passes its fence, and then waits to learn whether this row is committed.
  await blocker.query(`BEGIN; INSERT INTO drover.appends SELECT session, 1, 1, 0, '' FROM drover.owners`);
  const appending = lease.append([event(1)]).catch(() => {});
  await untilWaiting("WITH fence");
  expect(await rival.claim("s", serve)).toBeUndefined();

  await sql(
    url,
    `SELECT pg_terminate_backend(pid, 30000) FROM pg_locks, drover.owners
    WHERE locktype = 'advisory' AND (classid::bigint << 32 | objid::bigint) = link`,
  );
  const found = rival.claim("s", serve).then((taken) => taken && rival.read("s", 0));
  await untilWaiting("INSERT INTO drover.owners");
  await blocker.query("ROLLBACK");
  expect(await found).toEqual([event(1)]);
  await appending;
});

test.for(["request", "reply"])("an append whose %s is lost with its connection is stored once", async (lost) => {
  let appends = 0;
  const relay = await relayTo(await newDatabase(), (near, far) =>
    near.on("data", (data) => {
      if (!data.includes("INSERT INTO drover.appends") || ++appends > 1) return;
      const cut = () => [near, far].forEach((socket) => socket.destroy());
      if (lost === "request") return cut();
      // The server says that it is ready again only after the commit.
      far
        .unpipe(near)
        .on("data", (reply) => reply.includes("Z\0\0\0\x05I") && cut())
        .resume();
    }),
  );
  const store = await open(relay.url);
  const lease = await store.claim("s", serve);
  await lease.append([event(1)]);
  expect(appends).toBe(2);
  await lease.append([event(2)]);
  expect(await store.read("s", 0)).toEqual([event(1), event(2)]);
});

test("a restart loses leases, reads ride it out, followers wake, and the connection works again", async () => {
  const store = await open(await newDatabase());
  const lease = await store.claim("s", serve);
  await lease.append([event(1)]);
  const woken = deferred();
  store.watch("quiet", () => woken.resolve());
  let reading;
  await server.restart(async () => {
    await lease.lost;
    reading = store.read("s", 0);
  });
  expect(await reading).toEqual([event(1)]);
  await woken.promise;
  await expect(lease.append([event(2)])).rejects.toMatchObject({ code: "store" });
  await (await store.claim("s", serve)).append([event(2)]);
  expect(await store.ask("s", 1)).toEqual({ status: "answered", reply: 1 });
});

test("a host that is cut off in silence loses its lease before another can take over (F37)", async () => {
  const [url, sockets] = [await newDatabase(), []];
  const other = await open(url);
  const relay = await relayTo(url, (...pair) => sockets.push(...pair));
  const lease = await (await open(relay.url)).claim("s", serve);
  onTestFinished(() => sockets.forEach((socket) => socket.destroy()));
  relay.close();
  for (const socket of sockets) socket.unpipe();

  await expect(lease.append([event(1)])).rejects.toThrow(/no longer owns/);
  await lease.lost;
  expect(await other.claim("s", serve)).toBeUndefined();
  await vi.waitUntil(() => other.claim("s", serve), patience);
});

test("errors name the cause and leave the password out", async () => {
  const absent = new URL("absent", server.url);
  absent.password = "hunter2";
  for (const url of [absent.href, "postgres://me:hunter2@127.0.0.1:port/db", "mysql://me:hunter2@127.0.0.1/db"]) {
    const error = await open(url).catch((thrown) => thrown);
    expect(error.message).toMatch(/"absent" does not exist|Invalid URL|postgres:\/\/ address/);
    expect(inspect(error, { depth: 9, showHidden: true })).not.toContain("hunter2");
  }
});

test("two replicas each serve the other's session, and the command lists both", async () => {
  const [url, space] = [await newDatabase(), await workspace()];
  onTestFinished(() => space.close());
  const replica = async (name) => {
    const drivers = { agent: scriptedDriver(name) };
    const host = await createHost({ drivers, store: postgresStore(url) });
    onTestFinished(() => host.close());
    const handler = createHandler(host, { authorize: () => true, drivers: ["agent"], roots: [space.cwd] });
    const client = createClient({ url: "http://localhost", fetch: (...args) => handler(new Request(...args)) });
    const session = await client.open({ driver: "agent", cwd: space.cwd });
    await (
      await session.send("first")
    ).result;
    return { name, client, id: session.id };
  };
  const replicas = [await replica("left"), await replica("right")];
  for (const [asked, owner] of [replicas, replicas.toReversed()]) {
    const turn = await (await asked.client.session(owner.id)).send("second");
    const { error, text } = await turn.result;
    expect({ error, text }).toEqual({ text: owner.name });
  }
  const command = fileURLToPath(new URL("../../packages/cli/bin/drover.cjs", import.meta.url));
  const { stdout } = await execa(process.execPath, [command, "ls", "--json", "--store", url]);
  for (const { id } of replicas) expect(stdout).toContain(id);
});

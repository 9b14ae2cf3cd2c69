import { existsSync, readdirSync } from "node:fs";
import { chown, mkdtemp, rm } from "node:fs/promises";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa, type ResultPromise } from "execa";
import pg from "pg";

/** A PostgreSQL server on loopback, with temporary data. */
export interface Postgres {
  readonly url: string;
  /** Ends every connection, runs `whileDown`, and comes back on the same port with the same data. */
  restart(whileDown?: () => unknown): Promise<void>;
  close(): Promise<void>;
}

/** A Temporal development server on loopback, which keeps its data in memory. */
export interface Temporal {
  readonly address: string;
  close(): Promise<void>;
}

/** Starts PostgreSQL, as `nobody` if we are root, since it refuses to run as root. */
export async function startPostgres(): Promise<Postgres> {
  const debian = "/usr/lib/postgresql";
  const versions = existsSync(debian) ? readdirSync(debian).toSorted((a, b) => Number(b) - Number(a)) : [];
  const folders = versions.map((version) => join(debian, version, "bin"));
  const advice = "Install PostgreSQL: apt-get install postgresql";
  const [initdb, postgres] = [find("initdb", advice, folders), find("postgres", advice, folders)];
  const [data, port] = [await mkdtemp(join(tmpdir(), "drover-postgres-")), await freePort()];
  const user = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : undefined;
  if (user) await chown(data, user.uid, user.gid);
  const options = { ...user, cwd: data };
  await execa(initdb, ["-D", data, "-U", "drover", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"], options);

  const url = `postgres://drover@127.0.0.1:${port}/postgres`;
  const args = ["-D", data, "-h", "127.0.0.1", "-p", String(port), "-k", ""];
  const start = () =>
    serve(execa(postgres, args, { ...options, reject: false }), async () => {
      const client = new pg.Client(url);
      await client.connect();
      await client.end();
    });
  let stop = await start();
  return {
    url,
    async restart(whileDown) {
      await stop();
      try {
        await whileDown?.();
      } finally {
        stop = await start();
      }
    },
    async close() {
      await stop();
      await rm(data, { recursive: true, force: true });
    },
  };
}

/** Starts `temporal server start-dev`, and waits until its default namespace is there. */
export async function startTemporal(): Promise<Temporal> {
  const temporal = find("temporal", "Install Temporal's command: micromamba install -c conda-forge temporalio-cli");
  const [home, port] = [await mkdtemp(join(tmpdir(), "drover-temporal-")), await freePort()];
  const address = `127.0.0.1:${port}`;
  const options = { cwd: home, env: { HOME: home }, extendEnv: false };
  const args = ["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", String(port)];
  const stop = await serve(execa(temporal, args, { ...options, reject: false }), () =>
    execa(temporal, ["operator", "namespace", "describe", "--namespace", "default", "--address", address], options),
  );
  return {
    address,
    async close() {
      await stop();
      await rm(home, { recursive: true, force: true });
    },
  };
}

/** Waits until `probe` succeeds, and gives the way to stop the server. */
async function serve(server: ResultPromise, probe: () => Promise<unknown>): Promise<() => Promise<void>> {
  const stop = async (): Promise<void> => {
    server.kill("SIGINT");
    await server;
  };
  const isUp = (): Promise<boolean> =>
    probe().then(
      () => true,
      () => false,
    );
  const deadline = Date.now() + 60_000;
  while (server.exitCode === null && Date.now() < deadline) {
    if (await isUp()) return stop;
    await sleep(100);
  }
  await stop();
  const { command, stderr } = await server;
  throw new Error(`${command} did not start.\n${String(stderr)}`);
}

function find(name: string, advice: string, folders: readonly string[] = []): string {
  const paths = [...folders, ...(process.env.PATH ?? "").split(delimiter)].map((folder) => join(folder, name));
  const found = paths.find((path) => existsSync(path));
  if (!found) throw new Error(`${name} is not on PATH. ${advice}`);
  return found;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

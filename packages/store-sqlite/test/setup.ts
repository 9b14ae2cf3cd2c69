import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import Libsql from "libsql";
import { onTestFinished } from "vitest";
import { sqliteStore } from "../dist/index.js";

export const module = new URL("../dist/index.js", import.meta.url).href;

export function folder() {
  const path = realpathSync(mkdtempSync(join(tmpdir(), "drover-store-")));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  return path;
}

export const newPath = () => join(folder(), "store.db");

export async function open(path) {
  const connection = await sqliteStore(path).open();
  onTestFinished(() => connection.close());
  return connection;
}

export const echo = async (command) => command;

/** The arguments of an append of one event. Children get this function's source, so it uses nothing outside itself. */
export function entry(id, seq, text = "hi") {
  const at = new Date(seq).toISOString();
  const info = { id, status: "idle", driver: "d", cwd: "/", updatedAt: at, lastSeq: seq };
  return [[{ type: "text.delta", messageId: "m", text, seq, at, sessionId: id }], { info, state: null }];
}

export function sql(path, statements) {
  const db = new Libsql(path);
  db.exec(statements);
  db.close();
}

/** The bytes of each file in a folder. */
export const contents = (path) =>
  Object.fromEntries(readdirSync(path).map((name) => [name, readFileSync(join(path, name), "hex")]));

export const sizeOf = (path) => statSync(path).size + statSync(`${path}-wal`).size;

/** Runs `body` in a child, which has `sqliteStore`, `path`, `entry` and `say`, and lives until its input ends. */
export function child(path, body, shell = "") {
  const source = `
    import { sqliteStore } from ${JSON.stringify(module)};
    const path = ${JSON.stringify(path)};
    const say = (value) => console.log(JSON.stringify(value));
    const entry = ${entry.toString()};
    process.stdin.resume();
    ${body}`;
  const running = spawn(
    "sh",
    ["-c", `${shell}\nexec "$@"`, "sh", process.execPath, "--input-type=module", "-e", source],
    {
      cwd: import.meta.dirname,
      stdio: ["pipe", "pipe", "inherit"],
    },
  );
  const exited = once(running, "exit");
  const lines = createInterface(running.stdout)[Symbol.asyncIterator]();
  const kill = async () => {
    running.kill("SIGKILL");
    await exited;
  };
  onTestFinished(kill);
  return { process: running, exited, kill, next: async () => JSON.parse((await lines.next()).value) };
}

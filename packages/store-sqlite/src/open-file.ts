import { randomUUID } from "node:crypto";
import { accessSync, constants, existsSync, mkdirSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { chmod } from "node:fs/promises";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import { DroverError } from "@drover/core";
import { Database } from "./database.ts";
import { codeOf, storeError } from "./failures.ts";
import { applicationId, formatVersion, schema } from "./format.ts";

/** Opens the store at `path`, or creates it. Writes nothing to a file that is neither empty nor of this format. */
export async function openFile(path: string): Promise<{ db: Database; id: string }> {
  let db: Database | undefined;
  try {
    db = new Database(ensureFile(path));
    // The last connection to close moves a log into its file, unless it is read-only.
    if (existsSync(`${db.path}-wal`)) await inspectReadOnly(db.path);
    return { db, id: await setUp(db) };
  } catch (error) {
    await db?.close().catch(() => {});
    throw storeError(path, error);
  }
}

/** Gives the real path, so that every way to name the file leads to the same locks. */
function ensureFile(path: string): string {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    // Never opens a file that exists: closing any descriptor of it would drop this process's locks on it.
    writeFileSync(path, "", { flag: "wx", mode: 0o600 });
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  }
  const real = realpathSync(path);
  const stats = statSync(real);
  // SQLite takes a file of one byte for an empty one.
  if (!stats.isFile() || stats.size === 1) throw notAStore(path);
  for (const each of [real, dirname(real)]) accessSync(each, constants.W_OK);
  return real;
}

async function inspectReadOnly(path: string): Promise<void> {
  const db = new Database(path);
  try {
    await db.attach(`${pathToFileURL(path).href}?mode=ro`);
    await db.read(() => inspect(db));
  } finally {
    await db.close();
  }
}

async function setUp(db: Database): Promise<string> {
  await db.attach(db.path);
  if ((await db.read(() => inspect(db))) === "empty") await create(db);
  await db.retry(() =>
    db.exec(`
      PRAGMA store.journal_mode = WAL;
      PRAGMA store.synchronous = NORMAL;
      PRAGMA store.journal_size_limit = ${8 * 1024 * 1024};
    `),
  );
  return db.read(() => String(db.row("SELECT id FROM identity")[0]));
}

async function create(db: Database): Promise<void> {
  // The empty file may be the caller's. SQLite gives the files beside it the same mode.
  await chmod(db.path, 0o600);
  await db.retry(() => db.exec("PRAGMA store.auto_vacuum = FULL"));
  await db.write(() => {
    if (inspect(db) !== "empty") return;
    db.exec(schema);
    db.run("INSERT INTO identity VALUES (?)", randomUUID());
  });
}

function inspect(db: Database): "empty" | "store" {
  const [tables] = db.row("SELECT count(*) FROM store.sqlite_schema");
  const [application] = db.row("PRAGMA store.application_id");
  const [version] = db.row("PRAGMA store.user_version");
  if (tables === 0 && application === 0 && version === 0) return "empty";
  if (application !== applicationId) throw notAStore(db.path);
  if (version === formatVersion) return "store";
  throw new DroverError(
    "store",
    `${db.path} has format version ${Number(version)}, and this release reads version ${formatVersion}. Upgrade Drover.`,
  );
}

function notAStore(path: string): DroverError {
  return new DroverError("store", `${path} is not a Drover store. Choose another path.`);
}

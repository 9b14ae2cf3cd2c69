import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Libsql from "libsql";
import type { Database } from "./database.ts";
import { isBusy } from "./failures.ts";
import { key } from "./format.ts";

/** Proof of life for one lease. The kernel drops it when the process dies, and no child inherits it. */
export interface Lock {
  /** Names the lock's file. Never used twice, so whoever finds the file unlocked may remove it. */
  readonly token: string;
  readonly drop: () => void;
}

const tokenPattern = /^[\da-f-]{36}$/;

/** Takes a new lock: an open exclusive transaction on an empty file. Call it in a write, which keeps sweeps out. */
export function takeLock(db: Database): Lock {
  const token = randomUUID();
  const file = join(folder(db), token);
  mkdirSync(folder(db), { recursive: true, mode: 0o700 });
  writeFileSync(file, "", { flag: "wx", mode: 0o600 });
  // Only `exec` is used on a lock: a prepared statement would keep the descriptor open until it is collected.
  const sqlite = new Libsql(file);
  const drop = (): void => {
    if (sqlite.open) sqlite.close();
    remove(file);
  };
  try {
    sqlite.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
  } catch (error) {
    drop();
    throw error;
  }
  return { token, drop };
}

/** Whether a living process holds this lock. Removes the file of a dead one. */
export function isHeld(db: Database, token: string): boolean {
  const file = join(folder(db), token);
  if (!tokenPattern.test(token) || !existsSync(file)) return false;
  const sqlite = new Libsql(file);
  try {
    // A read, so that two who test a lock together do not take each other for its holder.
    sqlite.exec("PRAGMA schema_version");
  } catch (error) {
    if (isBusy(error)) return true;
    throw error;
  } finally {
    sqlite.close();
  }
  remove(file);
  return false;
}

/** The token of whoever claimed the session last and has not released it, alive or not. */
export function ownerToken(db: Database, sessionId: string): string | undefined {
  const [token] = db.row("SELECT token FROM owners WHERE session = ?", key(sessionId));
  return typeof token === "string" ? token : undefined;
}

/** The token of the session's owner, if it has one that lives. */
export function livingOwner(db: Database, sessionId: string): string | undefined {
  const token = ownerToken(db, sessionId);
  return token !== undefined && isHeld(db, token) ? token : undefined;
}

/** Removes the lock files of dead processes. Call it in a write, so that no file is between created and locked. */
export function sweepLocks(db: Database): void {
  if (existsSync(folder(db))) for (const token of readdirSync(folder(db))) isHeld(db, token);
}

function folder(db: Database): string {
  return `${db.path}-locks`;
}

function remove(file: string): void {
  try {
    rmSync(file, { force: true });
  } catch {
    // An unlocked file means nothing, and a later sweep tries again.
  }
}

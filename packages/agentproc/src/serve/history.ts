import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { z } from "zod";
import { parseLine } from "./wire.ts";

/** One message of a conversation. */
export interface HistoryEntry {
  readonly role: string;
  readonly content: string;
  /** An ISO 8601 time. */
  readonly timestamp: string;
}

const entrySchema = z.object({ role: z.string(), content: z.string(), timestamp: z.string().catch("") });

/** Reads a session's messages, skipping damaged lines. A new, unknown or invalid session has none. */
export function loadHistory(sessionId: string, folder?: string): HistoryEntry[] {
  if (!isFileName(sessionId)) return [];
  const file = sessionFilePath(sessionId, folder);
  if (!existsSync(file)) return [];
  return readFileSync(file, "utf8")
    .split("\n")
    .flatMap((line) => (line && parseLine(entrySchema, line)) || []);
}

/** Adds messages to a session, stamped with `ts` or the present time. With an empty id it does nothing. */
export function appendHistory(
  sessionId: string,
  entries: readonly { readonly role: string; readonly content: string; readonly ts?: string }[],
  folder?: string,
): void {
  if (!sessionId || entries.length === 0) return;
  const file = sessionFilePath(sessionId, folder);
  const now = new Date().toISOString();
  const lines = entries.map(({ role, content, ts }) => `${JSON.stringify({ role, content, timestamp: ts || now })}\n`);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  appendFileSync(file, lines.join(""), { mode: 0o600 });
}

/** Where a session's history is kept. Throws for an id that could name a file in another folder. */
export function sessionFilePath(sessionId: string, folder?: string): string {
  if (!isFileName(sessionId)) throw new TypeError(`${JSON.stringify(sessionId)} is not a valid session id.`);
  return join(folder || join(homedir(), ".agentproc", "sessions"), `${sessionId}.jsonl`);
}

function isFileName(sessionId: string): boolean {
  return Boolean(sessionId) && !/^\.\.?$|[/\\]|[^ -\uFFFF]/.test(sessionId);
}

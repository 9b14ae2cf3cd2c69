import { createReadStream, existsSync } from "node:fs";
import { readdir, readFile, realpath } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { type AgentRecord, DroverError, type Message } from "@drover/core";
import { splitLines } from "@drover/process";
import { z } from "zod";
import { contentText } from "./wire.ts";

/** Where to look for Claude Code's own record of a session. */
export interface RecordPlace {
  readonly configDir: string;
  readonly cwd: string;
  readonly sessionId: string;
}

/** What a record holds. */
export interface Recorded {
  /** The conversation, each message once. */
  readonly messages: Message[];
  /** The id of the conversation's last row, which need not be a message. */
  readonly lastRow?: string;
}

/** Reads a record to its end, or to the row `until`. */
export async function readRecord(place: RecordPlace, until?: string): Promise<Recorded> {
  const path = await findAnywhere(place);
  if (path !== undefined) return readRows(path, until);
  throw new DroverError("session_not_found", `${place.configDir} holds no record of the session ${place.sessionId}.`);
}

/** Whether a new session's record holds its first prompt yet. Until then, Claude Code cannot resume it. */
export async function hasRecord(place: RecordPlace): Promise<boolean> {
  const path = await findRecord(place, await folderFor(place.cwd));
  return path !== undefined && Boolean((await readRows(path).catch(() => {}))?.messages.length);
}

/** Waits until the row `uuid` is whole. Claude Code queues its writes, and does not say when they are done. */
export async function waitForRow(place: RecordPlace, uuid: string): Promise<void> {
  // The pauses add up to 5 s.
  for (let pauseMs = 10; pauseMs < 5000; pauseMs *= 2) {
    const path = await findAnywhere(place);
    const rows = path === undefined ? Buffer.alloc(0) : await readFile(path);
    const start = rows.lastIndexOf(`"uuid":${JSON.stringify(uuid)}`);
    if (start !== -1 && rows.includes("\n", start)) return;
    await pause(pauseMs);
  }
  throw new Error(`Claude Code has not written its answer to the record in ${place.configDir}.`);
}

/** The transcripts of a session and its subagents, under whichever workspace it began in. */
export function locateRecord(configDir: string, sessionId: string): AgentRecord {
  return {
    folder: join(configDir, "projects"),
    files: [
      [() => true, `${sessionId}.jsonl`],
      [() => true, sessionId, "subagents", (name) => name.endsWith(".jsonl")],
    ],
  };
}

/** How the name of a workspace's folder of records starts. Claude Code ends a longer one with a hash. */
async function folderFor(cwd: string): Promise<string> {
  return (await realpath(cwd).catch(() => cwd)).replaceAll(/[^a-zA-Z\d]/g, "-").slice(0, 200);
}

/** A session can be resumed from any folder, and its record stays where it began. */
async function findAnywhere(place: RecordPlace): Promise<string | undefined> {
  return (await findRecord(place, await folderFor(place.cwd))) ?? findRecord(place, "");
}

async function findRecord({ configDir, sessionId }: RecordPlace, prefix: string): Promise<string | undefined> {
  const projects = join(configDir, "projects");
  return (await readdir(projects).catch(() => []))
    .filter((folder) => folder.startsWith(prefix))
    .map((folder) => join(projects, folder, `${sessionId}.jsonl`))
    .find((path) => existsSync(path));
}

const unset = z.literal(false).nullish();

const chainRowSchema = z.object({
  type: z.enum(["user", "assistant", "attachment", "system"]),
  uuid: z.string(),
  isSidechain: unset,
});

// Claude Code also writes in the user's name and the model's: notices, summaries, errors and fillers. None passes.
const rowSchema = z.object({
  type: z.enum(["user", "assistant"]),
  uuid: z.string(),
  isSidechain: unset,
  isMeta: unset,
  isCompactSummary: unset,
  sourceToolAssistantUUID: z.never().optional(),
  origin: z.object({ kind: z.literal("human") }).nullish(),
  rowSource: z
    .unknown()
    .refine((source) => source !== "harness")
    .optional(),
  message: z.object({
    model: z
      .unknown()
      .refine((model) => model !== "<synthetic>")
      .optional(),
    content: contentText,
  }),
});

async function readRows(path: string, until?: string): Promise<Recorded> {
  const messages = new Map<string, Message>();
  let lastRow: string | undefined;
  const lines = splitLines((line) => {
    if (until !== undefined && lastRow === until) return;
    const fields = parseRow(line);
    lastRow = chainRowSchema.safeParse(fields).data?.uuid ?? lastRow;
    const row = rowSchema.safeParse(fields).data;
    if (row?.message.content) messages.set(row.uuid, { role: row.type, text: row.message.content });
  }, Infinity);
  for await (const chunk of createReadStream(path)) lines.push(chunk);
  lines.end();
  return { messages: [...messages.values()], lastRow };
}

function parseRow(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    // A kill can tear a row, and Claude Code passes over it too.
    return undefined;
  }
}

import { join } from "node:path";
import { type Driver, DroverError, messageOf, type RecordPiece, type SessionSettings } from "@drover/core";
import { driverOf, type SessionState } from "../machine/state.ts";
import { belongsTo, listFiles, readWholeLines, restoreFile } from "./record-files.ts";

/** The store's copy of one session's record. */
export interface SavedRecord {
  readonly read: () => Promise<readonly RecordPiece[]>;
  readonly save: (pieces: readonly RecordPiece[]) => Promise<void>;
}

/** Where the saved part of a file ends, and its last bytes, which show whether the agent has rewritten the file. */
interface Mark {
  readonly end: number;
  readonly tail: Buffer;
}

const tailBytes = 4096;

/** Carries a portable session's conversation between the agent's own files and the store. It ignores other sessions. */
export class RecordCarrier {
  readonly #saved: SavedRecord;
  /** The drivers whose files were brought up to date. Another's may be stale, and must not reach the store. */
  readonly #restored = new Map<string, Driver>();
  readonly #marks = new Map<string, Mark>();

  constructor(saved: SavedRecord) {
    this.#saved = saved;
  }

  /** Brings this machine's files up to date, before the agent starts. `lost`: neither they nor the store have any. */
  async restore(state: SessionState, driver: Driver): Promise<"ready" | "lost"> {
    const { agent, settings } = state;
    if (!settings.portable) return "ready";
    const files = new Map<string, Uint8Array[]>();
    for (const { file, data } of await this.#saved.read()) {
      if (!files.get(file)?.push(data)) files.set(file, [data]);
    }
    const record = agent && driver.record!(agent.id, settings.cwd);
    try {
      this.#marks.clear();
      for (const [file, pieces] of files) {
        const data = Buffer.concat(pieces);
        this.#marks.set(file, markAfter(0, data));
        if (record && belongsTo(record, file)) await restoreFile(join(record.folder, file), data);
      }
      const isLost = record && agent.resumable && state.seq > 0 && (await listFiles(record)).length === 0;
      this.#restored.set(driverOf(state), driver);
      return isLost ? "lost" : "ready";
    } catch (error) {
      this.#restored.clear();
      throw new DroverError("resume_failed", `The agent's record could not be restored: ${messageOf(error)}`);
    }
  }

  /** Saves what the agent has written since the last save, and drops what an earlier conversation left in the store. */
  async save(state: SessionState, hasAnswered: boolean): Promise<void> {
    const { agent, settings } = state;
    const record = agent && this.#restored.get(driverOf(state))?.record!(agent.id, settings.cwd);
    if (!record) return;
    const files = await listFiles(record);
    if (hasAnswered && files.length === 0) throw new Error(`${record.folder} holds no record of it.`);

    const gone = [...this.#marks.keys()].filter((file) => !belongsTo(record, file));
    const pieces: RecordPiece[] = gone.map((file) => ({ file, offset: 0, data: new Uint8Array() }));
    const marks = new Map<string, Mark>();
    for (const file of files) {
      const { offset, data, mark } = await readNews(join(record.folder, file), this.#marks.get(file));
      if (data.length === 0) continue;
      pieces.push({ file, offset, data });
      marks.set(file, mark);
    }
    if (pieces.length > 0) await this.#saved.save(pieces);
    for (const file of gone) this.#marks.delete(file);
    for (const [file, mark] of marks) this.#marks.set(file, mark);
  }
}

/** Throws `unsupported` if the session is portable and this driver could not move it. */
export function requirePortable(name: string, driver: Driver, { portable }: SessionSettings): void {
  if (!portable || driver.record) return;
  throw new DroverError("unsupported", `The driver "${name}" cannot move a conversation, so it cannot be portable.`);
}

async function readNews(path: string, saved?: Mark): Promise<{ offset: number; data: Buffer; mark: Mark }> {
  const { end, tail } = saved ?? { end: 0, tail: Buffer.alloc(0) };
  const start = end - tail.length;
  const read = await readWholeLines(path, start);
  if (!read.subarray(0, tail.length).equals(tail)) return readNews(path);
  return { offset: end, data: read.subarray(tail.length), mark: markAfter(start, read) };
}

function markAfter(start: number, data: Buffer): Mark {
  // A copy, since a view would keep all of `data` in memory.
  return { end: start + data.length, tail: Buffer.from(data.subarray(-tailBytes)) };
}

import type { Checkpoint, Keep, RecordPiece, SessionEvent, SessionInfo, SessionQuery, TurnSpan } from "@drover/core";

/** The events of one append. Kept as JSON, so that its size is known and no reader can change it. */
interface Batch {
  readonly log: Log;
  readonly count: number;
  readonly lastSeq: number;
  readonly at: string;
  readonly json: string;
  readonly endedTurns: readonly string[];
}

interface Log {
  info: SessionInfo;
  checkpoint: string;
  readonly batches: Batch[];
  readonly turns: Map<string, TurnSpan>;
}

const pageBytes = 1024 * 1024;

/** The data of a memory store. */
export class MemoryLogs {
  /** Least recently written first. */
  readonly #logs = new Map<string, Log>();
  /** Oldest first. */
  readonly #batches = new Set<Batch>();
  /** By session, and then by file. */
  readonly #records = new Map<string, Map<string, RecordPiece[]>>();
  #bytes = 0;

  checkpoint(sessionId: string): Checkpoint | undefined {
    const log = this.#logs.get(sessionId);
    return log && JSON.parse(log.checkpoint);
  }

  read(sessionId: string, after: number): SessionEvent[] {
    const batches = this.#logs.get(sessionId)?.batches ?? [];
    let first = 0;
    for (let end = batches.length; first < end;) {
      const middle = (first + end) >>> 1;
      if (batches[middle]!.lastSeq > after) end = middle;
      else first = middle + 1;
    }
    const page: SessionEvent[][] = [];
    for (let bytes = 0; first < batches.length && bytes < pageBytes; first++) {
      page.push(JSON.parse(batches[first]!.json));
      bytes += batches[first]!.json.length;
    }
    return page.flat().filter(({ seq }) => seq > after);
  }

  readRecord(sessionId: string): RecordPiece[] {
    const files = this.#records.get(sessionId);
    return structuredClone([...(files?.keys() ?? [])].toSorted().flatMap((file) => files!.get(file)!));
  }

  saveRecord(sessionId: string, pieces: readonly RecordPiece[]): void {
    const files = this.#records.get(sessionId) ?? new Map<string, RecordPiece[]>();
    this.#records.set(sessionId, files);
    for (const { file, offset, data } of pieces) {
      const kept = files.get(file)?.filter((piece) => piece.offset < offset) ?? [];
      files.set(file, data.length > 0 ? [...kept, { file, offset, data: Uint8Array.from(data) }] : kept);
    }
  }

  findTurn(sessionId: string, turnId: string): TurnSpan | undefined {
    return this.#logs.get(sessionId)?.turns.get(turnId);
  }

  list(query: SessionQuery): SessionInfo[] {
    const found = [...this.#logs.values()].map(({ info }) => info).filter((info) => matches(info, query));
    return structuredClone(found.sort((first, second) => (isBefore(first, second) ? -1 : 1)).slice(0, query.limit));
  }

  append(sessionId: string, events: readonly SessionEvent[], checkpoint?: Checkpoint): void {
    const json = JSON.stringify(events);
    const latest = checkpoint && {
      info: JSON.parse(JSON.stringify(checkpoint.info)),
      checkpoint: JSON.stringify(checkpoint),
    };
    const log: Log = Object.assign(this.#logs.get(sessionId) ?? { batches: [], turns: new Map() }, latest!);
    this.#logs.delete(sessionId);
    this.#logs.set(sessionId, log);
    if (events.length === 0) return;

    const endedTurns = [];
    for (const { type, turnId = "", seq } of events) {
      if (type === "turn.queued") log.turns.set(turnId, { queuedSeq: seq });
      if (type !== "turn.ended") continue;
      log.turns.set(turnId, { queuedSeq: seq, ...log.turns.get(turnId), endedSeq: seq });
      endedTurns.push(turnId);
    }
    const { seq: lastSeq, at } = events.at(-1)!;
    const batch = { log, count: events.length, lastSeq, at, json, endedTurns };
    log.batches.push(batch);
    this.#batches.add(batch);
    this.#bytes += json.length;
  }

  trim(sessionId: string, { since = "", bytes = Infinity }: Keep): number {
    const log = this.#logs.get(sessionId);
    if (!log) return 0;
    let size = 0;
    const last = log.batches.findLastIndex(
      ({ json, at, lastSeq }) =>
        ((size += Buffer.byteLength(json)) > bytes || at < since) && lastSeq <= log.info.lastSeq,
    );
    return log.batches.splice(0, last + 1).reduce((sum, batch) => sum + this.#forget(batch), 0);
  }

  delete(sessionId: string): void {
    for (const batch of this.#logs.get(sessionId)?.batches ?? []) this.#forget(batch);
    this.#logs.delete(sessionId);
    this.#records.delete(sessionId);
  }

  /** Drops the oldest events, and the longest unused sessions that have no owner, until it is within its bounds. */
  evict(maxBytes: number, maxSessions: number, isOwned: (sessionId: string) => boolean): void {
    for (const batch of this.#batches) {
      if (this.#bytes <= maxBytes || this.#batches.size === 1) break;
      this.#forget(batch.log.batches.shift()!);
      for (const turnId of batch.endedTurns) batch.log.turns.delete(turnId);
    }
    for (const sessionId of this.#logs.keys()) {
      if (this.#logs.size <= maxSessions) break;
      if (!isOwned(sessionId)) this.delete(sessionId);
    }
  }

  #forget(batch: Batch): number {
    this.#batches.delete(batch);
    this.#bytes -= batch.json.length;
    return batch.count;
  }
}

function matches(info: SessionInfo, query: SessionQuery): boolean {
  const {
    driver = info.driver,
    cwd = info.cwd,
    status,

    updatedAfter = "",
    updatedBefore = "~",
    after,
  } = query;
  return (
    driver === info.driver &&
    (query.driver !== undefined || !driver.startsWith("drover:")) &&
    cwd === info.cwd &&
    (status?.includes(info.status) ?? true) &&
    updatedAfter < info.updatedAt &&
    info.updatedAt < updatedBefore &&
    (!after || isBefore(after, info))
  );
}

function isBefore(first: Pick<SessionInfo, "updatedAt" | "id">, second: SessionInfo): boolean {
  return first.updatedAt === second.updatedAt ? first.id > second.id : first.updatedAt > second.updatedAt;
}

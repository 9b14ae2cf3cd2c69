/** Marks a SQLite file as a store: "Drvr" in ASCII. */
export const applicationId = 0x44_72_76_72;

/** Raise it with any change that an earlier release would misread. */
export const formatVersion = 1;

/** The tables of this format. The README says what each holds. */
export const schema = `
  PRAGMA store.application_id = ${applicationId};
  PRAGMA store.user_version = ${formatVersion};

  CREATE TABLE store.identity (id TEXT NOT NULL);

  CREATE TABLE store.sessions (
    session TEXT PRIMARY KEY, id_order BLOB NOT NULL, updated_at INTEGER NOT NULL,
    driver TEXT NOT NULL, cwd TEXT NOT NULL, status TEXT NOT NULL,
    last_seq INTEGER NOT NULL, info TEXT NOT NULL, state TEXT NOT NULL
  );
  CREATE INDEX store.sessions_by_time ON sessions (updated_at, id_order);
  CREATE INDEX store.sessions_by_driver ON sessions (driver, updated_at, id_order);
  CREATE INDEX store.sessions_by_cwd ON sessions (cwd, updated_at, id_order);
  CREATE INDEX store.sessions_by_status ON sessions (status, updated_at, id_order);

  CREATE TABLE store.appends (
    session TEXT NOT NULL, first_seq INTEGER NOT NULL, last_seq INTEGER NOT NULL,
    last_at INTEGER NOT NULL, bytes_before INTEGER NOT NULL, bytes INTEGER NOT NULL, events TEXT NOT NULL
  );
  CREATE UNIQUE INDEX store.appends_in_order ON appends (session, last_seq);

  CREATE TABLE store.texts (id TEXT PRIMARY KEY, session TEXT NOT NULL, last_seq INTEGER NOT NULL) WITHOUT ROWID;
  CREATE INDEX store.texts_by_use ON texts (session, last_seq);

  CREATE TABLE store.pieces (text TEXT NOT NULL, start INTEGER NOT NULL, json TEXT NOT NULL);
  CREATE UNIQUE INDEX store.pieces_in_order ON pieces (text, start);

  CREATE TABLE store.turns (
    session TEXT NOT NULL, turn TEXT NOT NULL, queued_seq INTEGER NOT NULL, ended_seq INTEGER,
    PRIMARY KEY (session, turn)
  ) WITHOUT ROWID;

  CREATE TABLE store.records (session TEXT NOT NULL, file TEXT NOT NULL, start INTEGER NOT NULL, data BLOB NOT NULL);
  CREATE UNIQUE INDEX store.records_in_order ON records (session, file, start);

  CREATE TABLE store.owners (session TEXT PRIMARY KEY, token TEXT NOT NULL) WITHOUT ROWID;

  CREATE TABLE store.commands (
    id INTEGER PRIMARY KEY AUTOINCREMENT, token TEXT NOT NULL, asked_at INTEGER NOT NULL,
    taken INTEGER NOT NULL DEFAULT 0, command TEXT NOT NULL, reply TEXT
  );
`;

/** A name as it is stored. libsql cuts raw text at a NUL and replaces lone surrogates, which would merge names. */
export function key(name: string): string {
  return JSON.stringify(name);
}

/** Bytes that SQLite sorts as JavaScript sorts the id. */
export function idOrder(id: string): Buffer {
  return Buffer.from(id, "utf16le").swap16();
}

/**
 * Parses a JSON column, and gives undefined if it is damaged. Select the column `AS BLOB`: libsql aborts the process
 * on text that is not UTF-8.
 */
export function parseColumn(column: unknown): unknown {
  if (!Buffer.isBuffer(column)) return undefined;
  try {
    return JSON.parse(column.toString());
  } catch {
    return undefined;
  }
}

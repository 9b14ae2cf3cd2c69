import { DroverError } from "@drover/core";
import type { Database } from "./database.ts";
import { restartGraceMs } from "./timing.ts";

/** Raise it with any change that an earlier release would misread. */
const formatVersion = 1;

/** The advisory lock under which the schema is created: "Drvr" in ASCII. */
const setUpLock = 0x44_72_76_72;

/** The README says what each table holds. JSON is kept as text, since `jsonb` refuses a NUL and lone surrogates. */
const tables = `
  CREATE TABLE drover.identity (id text NOT NULL, format integer NOT NULL);
  INSERT INTO drover.identity VALUES (gen_random_uuid(), ${formatVersion});

  CREATE TABLE drover.sessions (
    session text PRIMARY KEY, id_order bytea NOT NULL, updated_at bigint NOT NULL,
    driver text NOT NULL, cwd text NOT NULL, status text NOT NULL,
    last_seq bigint NOT NULL, info text NOT NULL, state text NOT NULL
  );
  CREATE INDEX ON drover.sessions (updated_at, id_order);
  CREATE INDEX ON drover.sessions (driver, updated_at, id_order);
  CREATE INDEX ON drover.sessions (cwd, updated_at, id_order);
  CREATE INDEX ON drover.sessions (status, updated_at, id_order);

  CREATE TABLE drover.appends (
    session text, first_seq bigint NOT NULL, last_seq bigint, last_at bigint NOT NULL, events text NOT NULL,
    PRIMARY KEY (session, last_seq)
  );
  CREATE TABLE drover.turns (session text, turn text, queued_seq bigint, ended_seq bigint, PRIMARY KEY (session, turn));
  CREATE TABLE drover.records (session text NOT NULL, file text NOT NULL, start bigint NOT NULL, data bytea NOT NULL);
  CREATE INDEX ON drover.records (session, file, start);

  CREATE TABLE drover.owners (
    session text PRIMARY KEY, token text NOT NULL UNIQUE, link bigint NOT NULL, since timestamptz NOT NULL DEFAULT now()
  );
  CREATE TABLE drover.commands (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, token text NOT NULL, link bigint NOT NULL,
    asked_at timestamptz NOT NULL DEFAULT now(), taken boolean NOT NULL DEFAULT false, command text NOT NULL, reply text
  );
  CREATE INDEX ON drover.commands (link) WHERE NOT taken;
`;

/** Creates the schema if it is missing, and gives the store's id. It changes nothing in a store that exists. */
export async function setUp(db: Database): Promise<string> {
  const [[encoding] = []] = await db.once("SHOW server_encoding");
  if (encoding !== "UTF8") {
    throw new DroverError("store", `The PostgreSQL database has the encoding ${String(encoding)}. Drover needs UTF8.`);
  }
  await db.once(`
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SELECT pg_advisory_xact_lock(${setUpLock});
    DO $$ BEGIN
      IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'drover') THEN CREATE SCHEMA drover; END IF;
      IF NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'drover') THEN ${tables} END IF;
    END $$`);
  const [[id, format] = []] = await db.once("SELECT id, format FROM drover.identity");
  if (Number(format) === formatVersion) return String(id);
  const versions = `format version ${Number(format)}, and this release reads version ${formatVersion}`;
  throw new DroverError("store", `The PostgreSQL store has ${versions}. Upgrade Drover.`);
}

/** SQL for whether a link is connected: it holds the advisory lock of its number. False when run on that link itself. */
export function isConnected(link: string): string {
  return `(NOT pg_try_advisory_xact_lock_shared(${link}))`;
}

/** SQL for whether the row `owners` still counts, when run on the link `mine`. */
export function ownerCounts(mine: string): string {
  return `(owners.link = ${mine} OR ${isConnected("owners.link")} OR (owners.since < pg_postmaster_start_time()
    AND now() < pg_postmaster_start_time() + interval '${restartGraceMs} ms'))`;
}

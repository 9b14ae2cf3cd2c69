import { parseOptions, type Store } from "@drover/core";
import type { Pool } from "pg";
import { z } from "zod";

// The message leaves the address out, since it may hold a password.
const sourceSchema = z.custom<string | Pool>(
  (value) =>
    typeof value === "string"
      ? /^postgres(ql)?:\/\//i.test(value)
      : typeof value === "object" && value !== null && "query" in value && "options" in value,
  "must be a postgres:// address or a Pool from pg",
);

/**
 * Keeps sessions in the schema `drover` of a PostgreSQL database, which hosts on any machine can share. The schema is
 * created when a host first needs it. A pool stays the caller's to end; each host opens one more connection with its
 * settings.
 */
export function postgresStore(urlOrPool: string | Pool): Store {
  const source = parseOptions(sourceSchema, urlOrPool, "postgresStore()");
  return {
    async open() {
      // Imported here, so that a program that opens no such store does not load pg.
      const { connect } = await import("./connection.ts");
      return connect(source);
    },
  };
}

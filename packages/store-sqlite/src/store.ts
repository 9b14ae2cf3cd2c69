import { resolve } from "node:path";
import { parseOptions, type Store } from "@drover/core";
import { z } from "zod";

const pathSchema = z
  .string()
  .min(1)
  .refine((path) => path !== ":memory:", "must be a file; memoryStore() keeps sessions in memory");

/**
 * Keeps sessions in the SQLite file at `path`, which any process on this machine can share. The file and its folders
 * are created when a host first needs them. It must be on a local disk.
 */
export function sqliteStore(path: string): Store {
  const absolute = resolve(parseOptions(pathSchema, path, "sqliteStore()"));
  return {
    async open() {
      // Imported here, so that a program that opens no store does not load the native module.
      const { connect } = await import("./connection.ts");
      return connect(absolute);
    },
  };
}

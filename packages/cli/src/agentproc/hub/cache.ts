import { createHash } from "node:crypto";
import { existsSync, renameSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { z } from "zod";
import type { Source } from "./source.ts";

/** Contents by relative path. */
export type Files = [path: string, content: Buffer | string][];

/** One folder of the cache. */
export interface Entry {
  /** A name that `isProfileName` accepts, or a constant. */
  readonly name: string;
  /** The file without which the entry is of no use. */
  readonly main: string;
  /** Downloads the entry. Nothing is written until all of it has arrived. */
  readonly fetch: () => Promise<Files>;
}

const lifetimeSecs = 24 * 60 * 60;
const stamp = ".cache-meta.json";
const stampSchema = z.object({ fetched_at: z.number() });

/** Gives the entry's folder, after downloading it if it is missing, over a day old, or to be refreshed. */
export async function cached(source: Source, { name, main, fetch }: Entry, refresh = false): Promise<string> {
  // A digest keeps refs and mirrors apart, and gives neither a say in the path.
  const origin = createHash("sha256").update(source.files).digest("hex").slice(0, 16);
  const folder = join(homedir(), ".agentproc", "cache", "hub", `${name}@${origin}`);
  if (!refresh && existsSync(join(folder, main)) && (await isFresh(folder))) return folder;
  const files = await fetch();
  await replace(folder, [...files, [stamp, JSON.stringify({ fetched_at: Date.now() / 1000, ref: source.ref })]]);
  return folder;
}

async function isFresh(folder: string): Promise<boolean> {
  try {
    const ageSecs =
      Date.now() / 1000 - stampSchema.parse(JSON.parse(await readFile(join(folder, stamp), "utf8"))).fetched_at;
    return ageSecs >= 0 && ageSecs < lifetimeSecs;
  } catch {
    return false;
  }
}

/** Writes beside the folder and then swaps, so that nobody sees half of an entry. */
async function replace(folder: string, files: Files): Promise<void> {
  await mkdir(dirname(folder), { recursive: true });
  const staging = await mkdtemp(join(dirname(folder), ".download-"));
  try {
    for (const [path, content] of files) {
      const file = join(staging, "new", path);
      await mkdir(dirname(file), { recursive: true });
      await writeFile(file, content);
    }
    move(folder, join(staging, "old"), "ENOENT");
    // If another command has filled the place since, its download is as good as this one.
    move(join(staging, "new"), folder, "ENOTEMPTY");
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}

function move(from: string, to: string, harmless: string): void {
  try {
    renameSync(from, to);
  } catch (error) {
    if (!(error instanceof Error && "code" in error && error.code === harmless)) throw error;
  }
}

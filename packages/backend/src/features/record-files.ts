import { createReadStream } from "node:fs";
import { lstat, mkdir, readdir, readFile, rename, truncate, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import type { AgentRecord, PathPattern } from "@drover/core";

/** The record's files on this machine, by their paths within its folder. A link is no file. */
export async function listFiles({ folder, files }: AgentRecord): Promise<string[]> {
  const walk = async (path: string, [step, ...rest]: PathPattern): Promise<string[]> => {
    const place = join(folder, path);
    if (step === undefined) return (await lstat(place).catch(ifAbsent))?.isFile() ? [path] : [];
    const names = typeof step === "string" ? [step] : ((await readdir(place).catch(ifAbsent)) ?? []).filter(step);
    return (await Promise.all(names.map((name) => walk(join(path, name), rest)))).flat();
  };
  return (await Promise.all(files.map((pattern) => walk("", pattern)))).flat();
}

/** Whether a stored name is that of one of the record's files. No name that passes leads out of its folder. */
export function belongsTo({ files }: AgentRecord, file: string): boolean {
  const names = file.split("/");
  if (names.some((name) => /^\.{0,2}$|[\\\p{Cc}]/u.test(name))) return false;
  return files.some(
    (pattern) =>
      pattern.length === names.length &&
      pattern.every((step, depth) => (typeof step === "string" ? step === names[depth] : step(names[depth]!))),
  );
}

/** A file from the byte `start` up to its last line break. The agent may be in the middle of writing what follows. */
export async function readWholeLines(path: string, start: number): Promise<Buffer> {
  const data = await buffer(createReadStream(path, { start }));
  return data.subarray(0, data.lastIndexOf("\n") + 1);
}

/** Makes a file start with `data`. One that already does may go on with a turn that was never saved, and is kept. */
export async function restoreFile(path: string, data: Buffer): Promise<void> {
  const local = await readFile(path).catch(ifAbsent);
  if (local?.subarray(0, data.length).equals(data)) {
    // The agent would go on from half a line, which a kill can leave.
    const whole = Math.max(data.length, local.lastIndexOf("\n") + 1);
    return whole < local.length ? truncate(path, whole) : undefined;
  }
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(`${path}.restoring`, data, { mode: 0o600 });
  await rename(`${path}.restoring`, path);
}

function ifAbsent(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT" && error.code !== "ENOTDIR") throw error;
}

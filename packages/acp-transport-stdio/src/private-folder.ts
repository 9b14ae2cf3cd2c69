import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { DroverError, messageOf } from "@drover/core";

/** A temporary folder that only this user can enter. */
export interface PrivateFolder {
  readonly path: string;
  /** Writes each text at its path inside the folder. */
  readonly write: (files: Readonly<Record<string, string>>) => Promise<void>;
  /** Never rejects: a file that is left over must not hide why the agent ended. */
  readonly remove: () => Promise<void>;
}

/** Makes a folder for what an agent takes only from files, such as its policy. */
export async function makePrivateFolder(): Promise<PrivateFolder> {
  const path = await mkdtemp(join(tmpdir(), "drover-acp-")).then((made) => realpath(made), explain);
  async function write(files: Readonly<Record<string, string>>): Promise<void> {
    for (const [name, text] of Object.entries(files)) {
      const file = join(path, name);
      if (!file.startsWith(`${path}/`)) throw new Error(`"${name}" lies outside their folder`);
      await mkdir(dirname(file), { recursive: true, mode: 0o700 });
      await writeFile(file, text, { mode: 0o600 });
    }
  }
  return {
    path,
    write: (files) => write(files).catch(explain),
    remove: () => rm(path, { recursive: true, force: true }).catch(() => {}),
  };
}

function explain(error: unknown): never {
  throw new DroverError("invalid_options", `The agent's temporary files could not be written: ${messageOf(error)}`);
}

import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Site, Stage } from "../stage/stage.ts";

/** A site whose `executable` is the fake Claude Code. Its prompts are a `Speech`, as JSON. */
export function fakeClaudeSite(stage: Stage): Promise<Site> {
  return fakeSite(stage, "claude");
}

/** A site whose `executable` is the fake agent of that name in this folder. */
export async function fakeSite(stage: Stage, name: string): Promise<Site> {
  const site = await stage.site("claude");
  const executable = join(site.scratch, `fake-${name}`);
  const words = [process.execPath, fileURLToPath(new URL(`${name}-main.js`, import.meta.url))];
  const quoted = words.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(" ");
  await writeFile(executable, `#!/bin/sh\nexec ${quoted} "$@"\n`, { mode: 0o700 });
  return { ...site, executable };
}

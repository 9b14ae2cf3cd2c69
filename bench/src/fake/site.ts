import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Site, Stage } from "../stage/stage.ts";

/** A site whose `executable` is the fake Claude Code. Its prompts are a `Speech`, as JSON. */
export async function fakeClaudeSite(stage: Stage): Promise<Site> {
  const site = await stage.site("claude");
  const executable = join(site.scratch, "fake-claude");
  const words = [process.execPath, fileURLToPath(new URL("claude-main.js", import.meta.url))];
  const quoted = words.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(" ");
  await writeFile(executable, `#!/bin/sh\nexec ${quoted} "$@"\n`, { mode: 0o700 });
  return { ...site, executable };
}

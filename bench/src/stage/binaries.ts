import { readdirSync } from "node:fs";
import { mkdir, symlink } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** The agents that have a floor to compare with. */
export type AgentName = "claude" | "codex";

const binaries: Record<AgentName, () => string> = {
  claude: () => join(packageFolder("@anthropic-ai/claude-code"), "bin/claude.exe"),
  // npm's `codex` command is a Node script that starts this binary. codex-sdk goes past it, so everyone does.
  codex() {
    const from = join(packageFolder("@openai/codex"), "package.json");
    const vendor = join(packageFolder(`@openai/codex-${process.platform}-${process.arch}`, from), "vendor");
    return join(vendor, readdirSync(vendor)[0]!, "bin/codex");
  },
};

/** Makes `folder`, with a link to each pinned agent's native binary under the agent's name. */
export async function linkBinaries(folder: string): Promise<string> {
  await mkdir(folder);
  for (const [name, find] of Object.entries(binaries)) await symlink(find(), join(folder, name));
  return folder;
}

function packageFolder(name: string, from = import.meta.url): string {
  return dirname(createRequire(from).resolve(`${name}/package.json`));
}

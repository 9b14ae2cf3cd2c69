import { dirname, resolve } from "node:path";
import { instructionFolders, readInstructionFile } from "@drover/process";

const names = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];
/** Bounds what a repository can make us read through imports. */
const mostFiles = 64;

/**
 * The repository's CLAUDE.md files and what they import with `@path`, as text for the system prompt. Claude Code loads
 * them only together with the repository's hooks and settings.
 */
export async function readProjectInstructions(cwd: string): Promise<string> {
  const texts = new Map<string, string>();
  for (const folder of await instructionFolders(cwd)) {
    const paths = new Set(names.map((name) => resolve(folder, name)));
    // Iterating a set also visits what is added on the way.
    for (const path of paths) {
      const file = await readInstructionFile(folder, path);
      if (!file || texts.has(file.path)) continue;
      texts.set(file.path, file.text);
      for (const name of importsIn(file.text)) if (paths.size < mostFiles) paths.add(resolve(dirname(file.path), name));
    }
  }
  return Array.from(texts, ([path, text]) => `# Project instructions from ${path}\n\n${text}`).join("\n\n");
}

function importsIn(markdown: string): string[] {
  const prose = markdown.replaceAll(/```[^]*?```|`[^`\n]*`/g, "");
  return prose.match(/(?<=(?:^|\s)@)\S+/g) ?? [];
}

// Compiles every TypeScript block in the docs against the built packages, and checks the links between the docs.
// Blocks that import Temporal are compiled apart, with `--temporal`, since the default install leaves it out.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { root } from "./pnpm.js";

// Names that a guide uses after it has introduced them.
const ambient = `
declare const cwd: string;
declare const host: import("@drover/backend").Host;
declare const session: import("@drover/backend").Session;
declare const turn: import("@drover/backend").Turn;
`;

const temporal = process.argv.includes("--temporal");
const scratch = join(root, temporal ? "packages/temporal/dist/doc-blocks" : "integration/doc-blocks");
rmSync(scratch, { recursive: true, force: true });
mkdirSync(scratch);
const compilerOptions = {
  noEmit: true,
  noUnusedLocals: false,
  noUnusedParameters: false,
  declaration: false,
  moduleDetection: "force",
  rootDir: ".",
};
writeFileSync(join(scratch, "ambient.d.ts"), ambient);
writeFileSync(
  join(scratch, "tsconfig.json"),
  JSON.stringify({ extends: join(root, "tsconfig.base.json"), compilerOptions, include: ["*.ts"] }),
);

const pages = execFileSync("git", ["ls-files", "*.md"], { cwd: root, encoding: "utf8" }).trim().split("\n");
let blocks = 0;
for (const page of pages) {
  const text = readFileSync(join(root, page), "utf8");
  for (const { 1: code, index } of text.matchAll(/^```ts\n(.*?)^```$/gms)) {
    if (/from "@(drover\/temporal|temporalio\/)/.test(code) !== temporal) continue;
    // Padded, so that an error's line number is the page's.
    const padding = "\n".repeat(text.slice(0, index).split("\n").length);
    writeFileSync(
      join(scratch, `${page.replaceAll("/", "_")}.${++blocks}.ts`),
      padding + code.replaceAll('"drover/', '"@drover/'),
    );
  }
  for (const [, target] of text.replace(/^```.*?^```$|`[^`\n]*`/gms, "").matchAll(/\]\((?!https?:|#)([^)#]+)/g)) {
    if (existsSync(join(root, dirname(page), target))) continue;
    console.error(`${page} links to ${target}, which does not exist.`);
    process.exitCode = 1;
  }
}

if (spawnSync("tsc", ["--project", scratch], { stdio: "inherit" }).status !== 0 || blocks === 0) process.exitCode = 1;
rmSync(scratch, { recursive: true });
console.log(`Compiled ${blocks} blocks from ${pages.length} pages.`);

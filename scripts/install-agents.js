// Installs the agents that only `npm run test:agents` runs. They are large, and two of them crash on Node 20.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { root } from "./pnpm.js";

if (Number.parseInt(process.versions.node, 10) < 24) {
  console.error(`npm run test:agents needs Node 24 or later first on PATH, and this is Node ${process.versions.node}.`);
  process.exit(1);
}

const args = ["install", "--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error"];
const { status, error } = spawnSync("npm", args, { cwd: join(root, "integration/agents"), stdio: "inherit" });
if (error) throw error;
process.exitCode = status ?? 1;

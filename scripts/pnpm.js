// Runs the pinned pnpm through npx, so that a clone needs only Node and npm.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** The checkout. */
export const root = join(import.meta.dirname, "..");

/** @type {{ packageManager: string }} */
const { packageManager } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

/**
 * Runs pnpm in the checkout, and ends this process if that fails.
 *
 * @param {string[]} args
 * @param {{ quiet?: boolean, env?: Record<string, string> }} [options] - `quiet` shows the output only after a failure.
 */
export function pnpm(args, { quiet = false, env = {} } = {}) {
  const { status, stdout, stderr, error } = spawnSync("npx", ["--yes", "--prefer-offline", packageManager, ...args], {
    cwd: root,
    env: { ...process.env, TURBO_TELEMETRY_DISABLED: "1", ...env },
    stdio: quiet ? ["ignore", "pipe", "pipe"] : "inherit",
    encoding: "utf8",
  });
  if (status === 0) return;
  process.stderr.write(`${stdout ?? ""}${stderr ?? ""}${error?.message ?? ""}`);
  process.exit(status ?? 1);
}

/**
 * Installs and builds what is out of date. It leaves stdout to the command that follows.
 *
 * @param {{ temporal?: boolean }} [options] - Temporal's SDK is large, so its package is left out unless asked for.
 */
export function setUp({ temporal = false } = {}) {
  const filter = temporal ? [] : ["--filter=!@drover/temporal"];
  process.stderr.write("Installing and building…\n");
  // With nothing to install, pnpm still links the agents' large binaries again, which takes most of a minute.
  const receipt = join(root, "node_modules/.installed");
  const lock = readFileSync(join(root, "pnpm-lock.yaml"), "utf8");
  const wanted = temporal ? `${lock}with Temporal` : lock;
  if (!existsSync(receipt) || ![wanted, `${lock}with Temporal`].includes(readFileSync(receipt, "utf8"))) {
    pnpm(["install", "--frozen-lockfile", ...filter], { quiet: true, env: { DROVER_WORKSPACE_INSTALL: "1" } });
    writeFileSync(receipt, wanted);
  }
  pnpm(["exec", "turbo", "run", "build", "--output-logs=errors-only", ...filter], { quiet: true });
}

import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { DroverError } from "@drover/core";
import type { Child, Spawn } from "../launch/spawn.ts";
import type { Identity } from "./process-entry.ts";

/** The tag of every child of this host. */
export const hostTag = randomUUID();

/** One child's claim on the watchdog. */
export interface Guard {
  /** Names the child, so that it is found even if it drops its tags. */
  watch(root: Identity | undefined): void;
  /** The last release ends the watchdog, and resolves once it is gone. */
  release(): Promise<void>;
}

// The kernel closes the pipe however the host ends. Until then the watchdog costs a shell, not a second Node.
const waitForHost = 'while read -r line; do roots=$line; done; exec "$@" $roots';

const claims = new Set<{ root?: Identity }>();
let watchdog: Promise<Child> | undefined;

/** Makes sure that the host's watchdog is running. Call it before the spawn, so that no child is ever unguarded. */
export async function guard(spawn: Spawn): Promise<Guard> {
  const claim: { root?: Identity } = {};
  claims.add(claim);

  async function release(): Promise<void> {
    claims.delete(claim);
    if (claims.size > 0) return sendRoots();
    const leaving = watchdog;
    watchdog = undefined;
    const child = await leaving?.catch(() => undefined);
    child?.holdHost(true);
    child?.kill();
    await child?.exited;
  }

  await ensureWatchdog(spawn).catch(async (error: unknown) => {
    await release();
    throw error;
  });
  return {
    watch(root) {
      claim.root = root;
      sendRoots();
    },
    release,
  };
}

function ensureWatchdog(spawn: Spawn): Promise<Child> {
  if (watchdog) return watchdog;
  const started = (watchdog = startWatchdog(spawn));
  void started
    .then((child) => child.exited)
    .catch(() => undefined)
    .then((exit) => {
      if (watchdog !== started) return;
      watchdog = undefined;
      // One that was killed is replaced. One that failed by itself would only fail again, so it waits for a new child.
      if (!exit?.signal) return;
      void ensureWatchdog(spawn);
      sendRoots();
    });
  return started;
}

async function startWatchdog(spawn: Spawn): Promise<Child> {
  const main = fileURLToPath(new URL("./watchdog-main.js", import.meta.url));
  if (!existsSync(main)) {
    const remedy = "If the host is bundled, mark Drover's packages as external.";
    throw new DroverError("not_installed", `Drover's watchdog is missing from ${main}. ${remedy}`);
  }
  const child = await spawn({
    command: "/bin/sh",
    args: ["-c", waitForHost, "drover-watchdog", process.execPath, main, hostTag],
    cwd: "/",
    // In an Electron host, `execPath` would otherwise start the application.
    env: { ELECTRON_RUN_AS_NODE: "1" },
  });
  child.holdHost(false);
  return child;
}

function sendRoots(): void {
  const roots = [...claims].flatMap(({ root }) => (root ? [`${root.pid}:${root.start}`] : []));
  watchdog?.then((child) => child.stdin.write(`${roots.join(" ")}\n`)).catch(() => {});
}

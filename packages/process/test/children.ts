import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { deferred } from "@drover/core";
import { onTestFinished } from "vitest";
// The watchdog runs a compiled file, so whatever starts a child is tested through the build.
import { supervise } from "../dist/index.js";

export const env = { PATH: process.env.PATH };

export const fake = (name) => join(import.meta.dirname, "fakes", `${name}.mjs`);

export function folder() {
  const path = realpathSync(mkdtempSync(join(tmpdir(), "drover-process-")));
  onTestFinished(() => rmSync(path, { recursive: true }));
  return path;
}

/** Supervises a command until the test ends. `first` is its first read, and `output()` all that it has written. */
export async function start(spec) {
  const first = deferred();
  let output = "";
  const onStdout = (chunk) => first.resolve((output += chunk.toString()));
  const child = await supervise({ args: [], cwd: "/", env, onStdout, ...spec });
  onTestFinished(() => child.terminate());
  return { ...child, first: first.promise, output: () => output };
}

export const shell = (script, spec = {}) => start({ command: "/bin/sh", args: ["-c", script], ...spec });

function procFile(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "latin1");
  } catch {
    return "";
  }
}

/** The names of those that still run. An orphan stays a zombie in a container whose first process reaps nothing. */
export function running(pids) {
  return Object.keys(pids).filter((name) => /^State:\s+[^ZX\s]/m.test(procFile(pids[name], "status")));
}

export function watchdogsOf(host) {
  return readdirSync("/proc")
    .filter((pid) => procFile(pid, "status").includes(`\nPPid:\t${host}\n`))
    .filter((pid) => procFile(pid, "cmdline").includes("drover-watchdog"))
    .map(Number);
}

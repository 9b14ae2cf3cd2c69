import type { ChildProcess } from "node:child_process";
import { Socket } from "node:net";
import type { Readable, Writable } from "node:stream";
import { type Command, DroverError } from "@drover/core";

/** A child that has started. */
export interface Child {
  readonly pid: number;
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Resolves when the child itself ends, whoever still holds its pipes. */
  readonly exited: Promise<{ readonly code: number | null; readonly signal: NodeJS.Signals | null }>;
  /** Safe at any time, because the pid of a direct child cannot be reused before its exit is seen. */
  readonly kill: () => void;
  /** Says whether the child keeps the host's event loop alive, as it does at first. */
  readonly holdHost: (hold: boolean) => void;
}

/** Starts a child in a session of its own. It settles within the same turn of the event loop if the child starts. */
export type Spawn = (command: Command) => Promise<Child>;

/** Loads execa, which takes longer than all the rest of this package and so waits for the first child. */
export async function loadSpawn(): Promise<Spawn> {
  const { execa } = await import("execa");
  return async ({ command, args, cwd, env }) => {
    // `detached` keeps a terminal's Ctrl-C away from the child, and stops execa from installing signal handlers.
    const child = execa(command, args, { cwd, env, extendEnv: false, detached: true, buffer: false, reject: false });
    const { pid, stdin, stdout, stderr } = child;
    if (pid === undefined) throw spawnError(command, (await child).code);
    // A broken pipe only says that the child has gone, and its exit says why.
    for (const stream of [stdin, stdout, stderr]) stream.on("error", () => {});
    return {
      pid,
      stdin,
      stdout,
      stderr,
      exited: new Promise((resolve) => child.once("exit", (code, signal) => resolve({ code, signal }))),
      kill: () => void child.kill("SIGKILL"),
      holdHost: (hold) => setHold(child, hold),
    };
  };
}

function setHold(child: Pick<ChildProcess, "ref" | "unref" | "stdio">, hold: boolean): void {
  const method = hold ? "ref" : "unref";
  child[method]();
  for (const pipe of child.stdio) if (pipe instanceof Socket) pipe[method]();
}

function spawnError(command: string, code: string | undefined): DroverError {
  // The file, its interpreter and the folder were there a moment ago, which leaves the loader that a binary names.
  if (code === "ENOENT") {
    const cause = "the dynamic loader that it needs is missing, as when a musl build meets glibc or the reverse";
    return new DroverError("not_installed", `${command} exists, but ${cause}. Install the build for this system.`);
  }
  if (code === "E2BIG") {
    return new DroverError("too_large", `The arguments and environment of ${command} exceed the system's limit.`);
  }
  const fileIsAtFault = ["EACCES", "ENOEXEC", "ELIBBAD"].includes(code ?? "");
  return new DroverError(
    fileIsAtFault ? "not_installed" : "agent_exited",
    `The system refused to start ${command} (${code ?? "no reason given"}).`,
  );
}

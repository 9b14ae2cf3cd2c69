import { fork } from "node:child_process";
import { on, once } from "node:events";
import type { Store } from "@drover/core";
import { eventually, type Rig } from "./rig.ts";

/** How any process makes the same store: `(await import(module))[factory](...args)`. */
export interface SharedStore {
  /** An absolute `file:` address, as `import.meta.resolve` gives. */
  readonly module: string;
  readonly factory: string;
  /** Plain JSON. */
  readonly args: readonly unknown[];
}

/** What a child process does with the session `s`. See `remote-main.ts`. */
export type Role = "serve" | "append" | "watch";

/** A child process that uses the store. */
export interface Remote {
  /** The next thing that it reports. */
  readonly next: () => Promise<unknown>;
  /** Stops it from running, though it lives on. */
  readonly freeze: () => void;
  readonly kill: () => Promise<void>;
  /** Its exit code. */
  readonly exited: Promise<unknown>;
}

/** Makes the store in this process. */
export async function loadStore({ module, factory, args }: SharedStore): Promise<Store> {
  const exported: Record<string, (...args: unknown[]) => Store> = await import(module);
  const make = exported[factory];
  if (!make) throw new TypeError(`${module} does not export ${factory}`);
  return make(...args);
}

/** Starts a child, and waits until it has taken up its role. It ends with the case. */
export async function startRemote(rig: Rig, shared: SharedStore, role: Role): Promise<Remote> {
  const child = fork(new URL("remote-main.js", import.meta.url), { execArgv: [] });
  const messages = on(child, "message");
  const exited = once(child, "exit").then(([code]) => code);
  const remote: Remote = {
    next: async () => (await eventually("the child's report", messages.next())).value[0],
    freeze: () => void child.kill("SIGSTOP"),
    kill: async () => {
      child.kill("SIGKILL");
      await exited;
    },
    exited,
  };
  rig.onEnd(remote.kill);
  child.send({ shared, role });
  await remote.next();
  return remote;
}

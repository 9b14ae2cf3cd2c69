import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createHost, type Host, type Session, tool } from "@drover/backend";
import type { Driver } from "@drover/core";
import { sqliteStore } from "@drover/store-sqlite";
import { scriptedDriver } from "@drover/testing";
import { z } from "zod";
import type { Site } from "../stage/stage.ts";

/** Does some work, checks it, and gives the milliseconds that the work took. */
export type Task = () => Promise<number>;

/** Times `work`, and throws unless its result `isRight`. */
export async function timed<Value>(work: () => Promise<Value>, isRight: (value: Value) => unknown): Promise<number> {
  const start = performance.now();
  const value = await work();
  const ms = performance.now() - start;
  if (!(await isRight(value))) throw new Error("the answer is wrong");
  return ms;
}

/** A host with two scripted agents. To `edit` they change `size` files, and to `call` they call a tool that often. */
export function hostOn(path: string, { cwd }: Site, size: number): Promise<Host> {
  const driver = () =>
    scriptedDriver(async (prompt, turn) => {
      if (prompt === "edit") {
        for (let file = 0; file < size; file++) await writeFile(join(cwd, `${file}.txt`), crypto.randomUUID());
      }
      if (prompt === "call") {
        let answered = 0;
        for (let call = 0; call < size; call++) {
          if ((await turn.callTool("echo", { text: `${call}` })).text === `${call}`) answered++;
        }
        return `${answered}`;
      }
      turn.say(...Array<string>(20).fill("Twenty bytes of text"), prompt.includes("Prompt ") ? " Heard." : "");
      return undefined;
    });
  const echo = tool({ description: "Repeats", input: z.object({ text: z.string() }), run: ({ text }) => text });
  return createHost({
    drivers: { one: withoutRecord(driver()), other: withoutRecord(driver()) },
    store: sqliteStore(path),
    tools: { echo },
  });
}

/** The host then builds `history()` from its log, which is the work to be timed. */
function withoutRecord(driver: Driver): Driver {
  return { ...driver, open: async (options) => Object.assign(await driver.open(options), { history: undefined }) };
}

/** Opens a session, and gives it that many turns. */
export async function converse(host: Host, { cwd }: Site, turns: number): Promise<Session> {
  const session = await host.open({ driver: "one", cwd });
  for (let turn = 1; turn <= turns; turn++) await (await session.send(`Prompt ${turn}.`)).result;
  return session;
}

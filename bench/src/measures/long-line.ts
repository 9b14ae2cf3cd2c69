import { fileURLToPath } from "node:url";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { runProfile } from "@drover/agentproc";
import { run } from "@drover/backend";
import { agentproc } from "@drover/driver-agentproc";
import { readUntil, startChild } from "../floor/child.ts";
import type { Contender, Measure } from "../harness/measure.ts";
import { loadPeer } from "../routes/peer.ts";

const bytes = 64 * 1024 * 1024;
const column = "Host CPU, ms";
const program = {
  command: process.execPath,
  args: [fileURLToPath(new URL("../fake/long-line-main.js", import.meta.url)), String(bytes)],
};

/** An AgentProc program answers with one line. Only the host's own work is counted. */
export const measures: Measure[] = [
  {
    name: "long-line",
    title: "One line of 64 MB",
    warmUp: 1,
    rounds: 9,
    targets: ["driver", "runProfile()"].map((route) => ({
      column,
      contender: `Drover, ${route}`,
      atMost: 1.5,
      of: "floor",
    })),
    contenders: async () => [
      timed("floor", floor),
      timed("Drover, driver", driver),
      timed("Drover, runProfile()", profile),
      timed("Drover, run()", hosted),
    ],
  },
  {
    // It is too slow for more rounds.
    name: "long-line-peer",
    title: "The same line in the npm package agentproc",
    warmUp: 0,
    rounds: 1,
    contenders: async () => [timed("floor", floor), timed("agentproc", peer)],
  },
];

function timed(name: string, answer: () => Promise<string>): Contender {
  return {
    name,
    async sample() {
      // Otherwise each contender pays for the garbage of the one before it.
      setFlagsFromString("--expose-gc");
      runInNewContext("gc()");
      const before = process.cpuUsage();
      const text = await answer();
      const { user, system } = process.cpuUsage(before);
      if (text.length !== bytes || /[^x]/.test(text)) throw new Error("the answer was changed");
      return { [column]: (user + system) / 1000 };
    },
  };
}

async function floor(): Promise<string> {
  const child = startChild<{ text: string }>({ ...program, cwd: process.cwd(), env: {} });
  const { text } = await readUntil(child.messages, () => true);
  await child.close();
  return text;
}

async function driver(): Promise<string> {
  const connection = await agentproc(program).open({ access: "full" });
  const outcome = await connection.prompt("Go.");
  await connection.close();
  return outcome.status === "completed" ? outcome.text : "";
}

async function profile(): Promise<string> {
  return (await runProfile(program, { message: "Go." })).reply;
}

async function hosted(): Promise<string> {
  return (await run(agentproc(program), "Go.", { access: "full" })).text;
}

async function peer(): Promise<string> {
  type Runner = { run: (profile: object, options: object) => Promise<{ reply: string }> };
  const runner = await loadPeer<Runner>("agentproc/src/runner.js");
  return (await runner.run(program, { message: "Go." })).reply;
}

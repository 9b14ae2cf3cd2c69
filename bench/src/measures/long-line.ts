import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { runProfile } from "@drover/agentproc";
import { createHost } from "@drover/backend";
import { agentproc } from "@drover/driver-agentproc";
import { sqliteStore } from "@drover/store-sqlite";
import { readUntil, startChild } from "../floor/child.ts";
import { withCpu } from "../harness/cpu.ts";
import type { Contender, Measure } from "../harness/measure.ts";
import { loadPeer } from "../routes/peer.ts";
import type { Stage } from "../stage/stage.ts";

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
    rounds: 15,
    charted: column,
    targets: ["host and store", "driver", "runProfile()"].map((route) => ({
      column,
      contender: `Drover, ${route}`,
      atMost: 1.5,
      of: "floor",
    })),
    contenders: async (stage) => [
      timed("floor", floor),
      timed("Drover, host and store", await hosted(stage)),
      timed("Drover, driver", driver),
      timed("Drover, runProfile()", profile),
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
      const { value: text, cpuMs } = await withCpu(answer);
      if (text.length !== bytes || /[^x]/.test(text)) throw new Error("the answer was changed");
      return { [column]: cpuMs };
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

async function hosted(stage: Stage): Promise<() => Promise<string>> {
  const { cwd, scratch } = await stage.site("claude");
  const store = sqliteStore(join(scratch, "store.db"));
  const host = await createHost({ drivers: { program: agentproc(program) }, store });
  stage.defer(() => host.close());
  return async () => {
    await using session = await host.open({ cwd, access: "full" });
    return (await (await session.send("Go.")).result).text;
  };
}

async function peer(): Promise<string> {
  type Runner = { run: (profile: object, options: object) => Promise<{ reply: string }> };
  const runner = await loadPeer<Runner>("agentproc/src/runner.js");
  return (await runner.run(program, { message: "Go." })).reply;
}

import { deepEqual, equal, match } from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Contender, Measure } from "../harness/measure.ts";
import { agents } from "../routes/contenders.ts";
import { Quiz } from "../stage/quiz.ts";
import { acpxExec, nodeForAcpx } from "../start/acpx.ts";
import { droverScript, type Program, timeProgram } from "../start/program.ts";
import { fillStore } from "../start/sessions.ts";

const column = "Start to exit, ms";
const empty = "empty Node program";
const sdk = "Claude Agent SDK";

const commands: Measure = {
  name: "start-commands",
  title: "Commands that start no agent, with 10,000 stored sessions",
  warmUp: 2,
  rounds: 30,
  targets: ["`drover --help`", "`drover ls`"].map((contender) => ({ column, contender, atMost: 3, of: empty })),
  async contenders(stage) {
    const site = await stage.site("claude");
    const store = join(site.scratch, "store.db");
    const ids = await fillStore(store, 10_000);
    const nothing = join(site.scratch, "empty.js");
    await writeFile(nothing, "");
    const printing = (name: string, args: string[], check: (stdout: string) => void): Contender => ({
      name,
      sample: async () => ({ [column]: await timeProgram({ site, args }, "", check) }),
    });
    return [
      printing(empty, [nothing], (stdout) => equal(stdout, "")),
      printing("`drover --help`", [droverScript, "--help"], (stdout) => match(stdout, /^Usage: drover.*\n {2}ls /s)),
      printing("`drover ls`", [droverScript, "ls", "--store", store], (stdout) =>
        deepEqual(stdout.match(/^session-\d+/gm), ids.slice(0, 50)),
      ),
    ];
  },
};

const script: Measure = {
  name: "start-script",
  title: "A one-turn script on Claude Code",
  warmUp: 1,
  rounds: 15,
  targets: [{ column, contender: "Drover, SQLite", atMost: 1, of: sdk }],
  async contenders(stage) {
    const [peer, memory, sqlite] = [await stage.site("claude"), await stage.site("claude"), await stage.site("claude")];
    const store = join(sqlite.scratch, "store.db");
    return [
      answering(sdk, { site: peer, args: [scriptPath("sdk"), peer.executable] }),
      answering("Drover, in memory", { site: memory, args: [scriptPath("drover"), memory.executable] }),
      answering("Drover, SQLite", { site: sqlite, args: [scriptPath("drover"), sqlite.executable, store] }),
    ];
  },
};

const besideAcpx = agents.map(({ agent, title }): Measure => ({
  name: `start-acpx-${agent}`,
  title: `\`drover run\` and \`acpx exec\` on ${title}, both on acpx's Node`,
  warmUp: 1,
  rounds: 8,
  targets: [{ column, contender: "`drover run`", atMost: 1 / 3, of: "`acpx exec`" }],
  async contenders(stage) {
    const node = await nodeForAcpx();
    return [
      answering("`acpx exec`", acpxExec(agent, await stage.site(agent), node)),
      answering("`drover run`", { site: await stage.site(agent), args: [droverScript, "run", agent], node }),
    ];
  },
}));

/** Programs that live for one job, from the start of the process to its exit. */
export const measures: Measure[] = [commands, script, ...besideAcpx];

function answering(name: string, program: Program): Contender {
  return {
    name,
    async sample() {
      const question = new Quiz().next();
      return { [column]: await timeProgram(program, question.prompt, (answer) => question.check(answer)) };
    },
  };
}

function scriptPath(name: string): string {
  return fileURLToPath(new URL(`../start/${name}-main.js`, import.meta.url));
}

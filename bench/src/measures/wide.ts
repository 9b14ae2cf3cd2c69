import { cp, mkdir, mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf } from "@drover/core";
import { execa } from "execa";
import type { Contender, Measure } from "../harness/measure.ts";
import { clientOf } from "../stage/http.ts";
import type { Stage } from "../stage/stage.ts";
import { listAll, sessionCalls } from "../wide/calls.ts";
import { exchange } from "../wide/inbox.ts";
import { converse, hostOn, type Task, timed } from "../wide/scene.ts";

const script = fileURLToPath(new URL("../bin/drover.cjs", import.meta.resolve("@drover/cli")));
const [usual, tenfold] = ["usual size", "ten times that"];
const everywhere = ["history", "replay", "snapshot", "fork", "handoff", "diff", "host tools", "list"];
const offered = {
  library: [...everywhere, "prune"],
  HTTP: everywhere,
  command: ["replay", "list", "prune"],
  MCP: ["inbox"],
};
const rows = Object.entries(offered).flatMap(([route, features]) =>
  features.map((feature) => ({ route, feature, column: `${feature}, ${route}, ms` })),
);

/** Nothing may grow faster than its input. The bound leaves a fifth for noise. */
export const measures: Measure[] = [
  {
    name: "wide",
    title: "The other features, at two sizes",
    warmUp: 1,
    rounds: 3,
    sideways: true,
    targets: rows.map(({ column }) => ({ column, contender: tenfold, atMost: 12, of: usual })),
    contenders: async (stage) => [await atSize(stage, usual, 100), await atSize(stage, tenfold, 1000)],
  },
];

async function atSize(stage: Stage, name: string, size: number): Promise<Contender> {
  const tasks = await tasksAt(stage, size);
  return {
    name,
    async sample() {
      const figures: Record<string, number> = {};
      for (const { route, feature, column } of rows) {
        figures[column] = await tasks[route]![feature]!().catch((error: unknown) => {
          throw new Error(`${feature} by ${route}: ${messageOf(error)}`, { cause: error });
        });
      }
      return figures;
    },
  };
}

async function tasksAt(stage: Stage, size: number): Promise<Record<string, Record<string, Task>>> {
  const site = await stage.site("claude");
  const { cwd, env, scratch } = site;
  const drover = async (store: string, ...args: string[]): Promise<string> =>
    (await execa(process.execPath, [script, ...args, "--store", store], { cwd, env, extendEnv: false })).stdout;

  const crowd = join(scratch, "crowd");
  await mkdir(crowd);
  {
    await using host = await hostOn(join(crowd, "store.db"), site, size);
    for (let made = 0; made < size; made++) await (await converse(host, site, 1)).close();
  }
  /** A new store with `size` closed sessions. */
  async function copyCrowd(): Promise<string> {
    const folder = await mkdtemp(join(scratch, "copy-"));
    await cp(crowd, folder, { recursive: true });
    return join(folder, "store.db");
  }

  const [talks, listed] = [join(scratch, "store.db"), await copyCrowd()];
  const [host, lister] = [await hostOn(talks, site, size), await hostOn(listed, site, size)];
  stage.defer(() => Promise.all([host.close(), lister.close()]));
  const subjects = { size, long: (await converse(host, site, size)).id, handed: (await converse(host, site, size)).id };

  return {
    library: {
      ...(await sessionCalls(host, subjects, cwd)),
      list: listAll(lister, size),
      async prune() {
        await using pruner = await hostOn(await copyCrowd(), site, size);
        return await timed(
          () => pruner.prune({ olderThanMs: 0 }),
          ({ deleted }) => deleted.length === size,
        );
      },
    },
    HTTP: {
      ...(await sessionCalls(await clientOf(stage, host, cwd), subjects, cwd)),
      list: listAll(await clientOf(stage, lister, cwd), size),
    },
    command: {
      replay: () =>
        timed(
          () => drover(talks, "log", subjects.long),
          (text) => text.split("Heard.").length === size + 1,
        ),
      list: () =>
        timed(
          () => drover(listed, "ls", "--limit", `${size}`),
          (text) => text.split("closed").length === size + 1,
        ),
      async prune() {
        const store = await copyCrowd();
        await using witness = await hostOn(store, site, size);
        return await timed(
          () => drover(store, "prune", "--older-than", "1ms"),
          async () => (await witness.list()).sessions.length === 0,
        );
      },
    },
    MCP: { inbox: await exchange(stage, join(scratch, "inboxes.db"), size / 5) },
  };
}

import { rm } from "node:fs/promises";
import { join } from "node:path";
import { figuresFrom } from "../durable/program.ts";
import { fakeClaudeSite } from "../fake/site.ts";
import type { Contender, Measure } from "../harness/measure.ts";
import type { Stage } from "../stage/stage.ts";

/** The agent says much while the reader takes nothing. The reader then checks every byte. */
export const measures: Measure[] = [
  {
    name: "flood",
    title: "A flood with a stalled reader",
    warmUp: 0,
    rounds: 1,
    limits: [{ contender: "500 MB", under: 120 }],
    contenders: async (stage) => [await flood(stage, 1), await flood(stage, 500)],
  },
];

async function flood(stage: Stage, megabytes: number): Promise<Contender> {
  const site = await fakeClaudeSite(stage);
  const speech = { messages: megabytes * 50, deltas: 20, deltaBytes: 1000 };
  return {
    name: `${megabytes} MB`,
    async sample() {
      const figures = await figuresFrom("flood", { site, speech });
      await rm(join(site.scratch, "store.db"));
      return figures;
    },
  };
}

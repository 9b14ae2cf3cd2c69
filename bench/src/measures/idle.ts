import { figuresFrom } from "../durable/program.ts";
import { fakeClaudeSite } from "../fake/site.ts";
import type { Measure } from "../harness/measure.ts";

const count = 10;

/** What a host holds for sessions that have had a turn. */
export const measures: Measure[] = [
  {
    name: "idle",
    title: `What ${count} idle sessions hold`,
    warmUp: 0,
    rounds: 2,
    targets: ["Processes", "Timers", "Descriptors"].map((column) => ({
      column,
      contender: "released",
      atMost: 0,
      of: "live",
    })),
    async contenders(stage) {
      const site = await fakeClaudeSite(stage);
      return [false, true].map((release) => ({
        name: release ? "released" : "live",
        sample: () => figuresFrom("idle", { site, count, release }),
      }));
    },
  },
];

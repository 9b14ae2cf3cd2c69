import { readdirSync } from "node:fs";
import { liveProcesses } from "@drover/testing";

/** How far each gauge may rise and still count as flat. A crashed agent, with its 4 descriptors, is down for a while. */
const allowed = { "Heap after GC, MiB": 3, "Resident memory, MiB": 32, Descriptors: 40, "Agent processes": 10 };

/** What the host holds at one moment. */
export type Sample = Record<string, number>;

/** Reads every gauge. The agents' processes name `folder`. */
export async function sample(folder: string): Promise<Sample> {
  const processes = (await liveProcesses(folder)).length;
  if (!globalThis.gc) throw new Error("Start Node with --expose-gc, as `npm run soak` does.");
  globalThis.gc();
  const { heapUsed, rss } = process.memoryUsage();
  return {
    "Heap after GC, MiB": heapUsed / 2 ** 20,
    "Resident memory, MiB": rss / 2 ** 20,
    Descriptors: descriptors(),
    "Agent processes": processes,
  } satisfies typeof allowed;
}

/** How many descriptors this process has open. */
export function descriptors(): number {
  return readdirSync("/dev/fd").length;
}

/** Each gauge's median in each quarter of the run. The first quarter is warm-up, so the rise counts from the second. */
export function trends(samples: readonly Sample[]): { name: string; quarters: number[]; flat: boolean }[] {
  return Object.entries(allowed).map(([name, rise]) => {
    const quarters = [0, 1, 2, 3].map((quarter) => {
      const part = samples.slice((samples.length * quarter) / 4, (samples.length * (quarter + 1)) / 4);
      return part.map((each) => each[name]!).toSorted((a, b) => a - b)[part.length >> 1]!;
    });
    return { name, quarters, flat: quarters[3]! - quarters[1]! <= rise };
  });
}

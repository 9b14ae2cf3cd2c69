import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "@drover/core";
import type { Contender, Figures, Measure } from "./measure.ts";

/** Each contender's counted samples, by name, in the order given. */
export type Samples = ReadonlyMap<string, readonly Figures[]>;

// An agent goes on working after its answer, and would do so in the next contender's time.
const settleMs = 50;
const sampleLimitMs = 60_000;

/** Samples every contender once in each round, so that a change in the machine's load falls on all alike. */
export async function race(
  contenders: readonly Contender[],
  { warmUp, rounds }: Pick<Measure, "warmUp" | "rounds">,
): Promise<Samples> {
  const samples = new Map(contenders.map(({ name }): [string, Figures[]] => [name, []]));
  for (let round = 0; round < warmUp + rounds; round++) {
    for (const contender of orderFor(round, contenders)) {
      await sleep(settleMs);
      const figures = await sampleOnce(contender);
      if (round >= warmUp) samples.get(contender.name)!.push(figures);
    }
  }
  return samples;
}

/** Rotation alone would have each contender follow the same one, so every other cycle runs backwards. */
function orderFor<T>(round: number, items: readonly T[]): T[] {
  const first = round % items.length;
  const rotated = [...items.slice(first), ...items.slice(0, first)];
  return Math.floor(round / items.length) % 2 === 0 ? rotated : rotated.reverse();
}

async function sampleOnce(contender: Contender): Promise<Figures> {
  let timer: NodeJS.Timeout | undefined;
  const stalled = new Promise<never>((_, reject) => {
    timer = setTimeout(reject, sampleLimitMs, new Error(`no answer in ${sampleLimitMs / 1000} s`));
  });
  try {
    return await Promise.race([contender.sample(), stalled]);
  } catch (error) {
    throw new Error(`${contender.name}: ${messageOf(error)}`, { cause: error });
  } finally {
    clearTimeout(timer);
  }
}

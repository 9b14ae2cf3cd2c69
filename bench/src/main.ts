// `npm run bench [-- NAME...]` prints a Markdown table for each measure whose name starts with one of the names.
import { readdir } from "node:fs/promises";
import { availableParallelism, cpus, loadavg } from "node:os";
import { messageOf } from "@drover/core";
import type { Measure } from "./harness/measure.ts";
import { race } from "./harness/race.ts";
import { report } from "./harness/report.ts";
import { openStage } from "./stage/stage.ts";

const all = await findMeasures();
const names = process.argv.slice(2);
const unknown = names.find((name) => !all.some((measure) => measure.name.startsWith(name)));
if (unknown !== undefined) {
  console.error(`No measure starts with "${unknown}". Choose from: ${all.map(({ name }) => name).join(", ")}.`);
  process.exit(2);
}

const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${process.platform} ${process.arch}`;
console.log(`Node ${process.versions.node} on ${machine}. Load at the start: ${loadavg()[0]?.toFixed(1)}.`);

for (const measure of all) {
  if (names.length > 0 && !names.some((name) => measure.name.startsWith(name))) continue;
  try {
    await using stage = await openStage();
    const { markdown, met } = report(measure, await race(await measure.contenders(stage), measure));
    console.log(`\n${markdown}`);
    if (!met) process.exitCode = 1;
  } catch (error) {
    console.error(`\n${measure.name} failed: ${messageOf(error)}`);
    process.exitCode = 1;
  }
}

/** Every file in `measures/` exports `measures`, so that a new one needs no other change. */
async function findMeasures(): Promise<Measure[]> {
  const folder = new URL("measures/", import.meta.url);
  const files = (await readdir(folder)).filter((file) => file.endsWith(".js")).sort();
  const modules: { measures: Measure[] }[] = await Promise.all(files.map((file) => import(new URL(file, folder).href)));
  return modules.flatMap(({ measures }) => measures);
}

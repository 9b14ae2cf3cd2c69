// `npm run bench [-- [--write] NAME...]` prints a Markdown table for each measure whose name starts with one of the names.
// With `--write`, the tables also replace those in docs/performance.md.
import { readdir } from "node:fs/promises";
import { loadavg } from "node:os";
import { messageOf } from "@drover/core";
import { describeConditions } from "./harness/conditions.ts";
import type { Measure } from "./harness/measure.ts";
import { publish } from "./harness/publish.ts";
import { race } from "./harness/race.ts";
import { type Report, report, reportFailure } from "./harness/report.ts";
import { openStage } from "./stage/stage.ts";

const all = await findMeasures();
const args = process.argv.slice(2);
const names = args.filter((arg) => arg !== "--write");
const unknown = names.find((name) => !all.some((measure) => measure.name.startsWith(name)));
if (unknown !== undefined) {
  console.error(`No measure starts with "${unknown}". Choose from: ${all.map(({ name }) => name).join(", ")}.`);
  process.exit(2);
}

const conditions = await describeConditions();
const order = all.map(({ name }) => name);
console.log(conditions);

for (const measure of all) {
  if (names.length > 0 && !names.some((name) => measure.name.startsWith(name))) continue;
  const [load, start] = [loadavg()[0]!.toFixed(1), performance.now()];
  const { markdown, met, panel } = await take(measure);
  console.log(`\n${markdown}`);
  console.error(`\n${measure.name} took ${((performance.now() - start) / 1000).toFixed(0)} s.`);
  if (!met) process.exitCode = 1;
  if (args.includes("--write")) await publish({ name: measure.name, conditions, load, panel, markdown }, order);
}

async function take(measure: Measure): Promise<Report> {
  try {
    await using stage = await openStage();
    return report(measure, await race(await measure.contenders(stage), measure));
  } catch (error) {
    console.error(error);
    return reportFailure(measure, messageOf(error));
  }
}

/** Every file in `measures/` exports `measures`, so that a new one needs no other change. */
async function findMeasures(): Promise<Measure[]> {
  const folder = new URL("measures/", import.meta.url);
  const files = (await readdir(folder)).filter((file) => file.endsWith(".js")).sort();
  const modules: { measures: Measure[] }[] = await Promise.all(files.map((file) => import(new URL(file, folder).href)));
  return modules.flatMap(({ measures }) => measures);
}

// Runs each fault on Drover and on its peers, and prints the table. Exits 1 if Drover gets one wrong.
import { execa } from "execa";
import { cases, control, type FaultCase } from "./cases.ts";
import type { Contender } from "./contender.ts";
import { contenders } from "./contenders.ts";
import { drover } from "./drover.ts";
import { trial } from "./trial.ts";

const node = process.env.DROVER_BENCH_NODE || process.execPath;
const { stdout: version } = await execa(node, ["--print", "process.versions.node"]);

// Every row is left to finish, so that an error in one leaves no process of another behind.
const settled = await Promise.allSettled(contenders.map(rowOf));
const rows = settled.map((row) => {
  if (row.status === "rejected") throw row.reason;
  return row.value;
});
const head = ["", ...cases.map(({ title }) => title)];
console.log(`Hosts on Node ${version}.\n`);
for (const row of [head, head.map(() => "---"), ...rows]) console.log(`| ${row.join(" | ")} |`);

async function rowOf(contender: Contender): Promise<string[]> {
  const { name, minimumNode = 0 } = contender;
  if (Number.parseInt(version) < minimumNode) {
    console.error(`${name} needs Node ${minimumNode}. Set DROVER_BENCH_NODE to the path of one.`);
    return [name, ...cases.map(() => "not run")];
  }
  if ((await cellOf(contender, control)) !== "ok") throw new Error(`${name} fails a turn that has no fault.`);
  const row = [name];
  for (const fault of cases) row.push(await cellOf(contender, fault));
  return row;
}

async function cellOf(contender: Contender, fault: FaultCase): Promise<string> {
  if (fault.applies?.(contender) === false) return "n/a";
  const seen = await trial(contender, fault.behaviour, node);
  console.error(`${contender.name}, ${fault.title}: ${JSON.stringify(seen)}`);
  const wrong = fault.judge(seen, fault.behaviour);
  if (wrong === undefined) return "ok";
  if (!fault.knownLimit && Object.values(drover).includes(contender)) process.exitCode = 1;
  return `**${wrong}**`;
}

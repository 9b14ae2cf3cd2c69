import { mkdir, readFile, rmdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { ConformanceCase } from "@drover/testing";
import { vi } from "vitest";
import { agents } from "../support/agents.ts";
import { root } from "../support/checkout.ts";

const page = join(root, "docs/capabilities.md");
const marker = "<!-- The conformance tests write everything below. -->\n";
const names = agents.map(({ name }) => name);

/** The page as it is, and as it would be with this agent's results. `UPDATE_CAPABILITIES=1` first makes it so. */
export async function compareColumn(agent: string, cases: readonly ConformanceCase[]) {
  if (process.env.UPDATE_CAPABILITIES !== "1") {
    const committed = await readFile(page, "utf8");
    return { committed, measured: withColumn(committed, agent, cases) };
  }
  // Each agent's tests run in a process of their own.
  const lock = `${page}.lock`;
  await vi.waitFor(() => mkdir(lock), 10_000);
  try {
    const measured = withColumn(await readFile(page, "utf8"), agent, cases);
    await writeFile(page, measured);
    return { committed: measured, measured };
  } finally {
    await rmdir(lock);
  }
}

/** The rows come from the suite. Other agents keep their cells and their reasons. */
function withColumn(text: string, agent: string, cases: readonly ConformanceCase[]) {
  const [introduction, generated] = text.split(marker);
  const [header = [], , ...rows] = (generated.match(/^\|.*/gm) ?? []).map((line) =>
    line.split("|").map((cell) => cell.trim()),
  );
  const cell = (name, { id, notOffered }) => {
    if (name === agent) return notOffered === undefined ? "yes" : "no";
    return rows.find((row) => row[1] === `\`${id}\``)?.[header.indexOf(name)] ?? "not run";
  };
  const grid = table([
    ["Case", ...names, "What holds"],
    ...cases.map((each) => [`\`${each.id}\``, ...names.map((name) => cell(name, each)), each.claim]),
  ]);
  const section = (name) =>
    name === agent ? reasons(name, cases) : generated.match(new RegExp(`^### ${name}\n\n(- .*\n)+`, "m"))?.[0];
  return [introduction + marker, grid, "## What is not offered\n", ...names.map(section).filter(Boolean)].join("\n");
}

function reasons(name: string, cases: readonly ConformanceCase[]) {
  const idsOf = (reason) => cases.filter((each) => each.notOffered === reason).map(({ id }) => `\`${id}\``);
  const distinct = [...new Set(cases.flatMap(({ notOffered }) => notOffered ?? []))];
  const items = distinct.map((reason) => `- ${idsOf(reason).join(", ")}: ${reason}\n`);
  return items.length === 0 ? undefined : `### ${name}\n\n${items.join("")}`;
}

/** Padded as the formatter would. */
function table([header, ...rows]: string[][]) {
  const widths = header.map((_, column) => Math.max(3, ...[header, ...rows].map((row) => row[column].length)));
  const line = (row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |\n`;
  return [header, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("");
}

import type { Readiness } from "@drover/core";
import { agentNames, loadDriver } from "../agents.ts";
import { exitCodes } from "../exit-codes.ts";
import { jsonLine, printable } from "../terminal/printable.ts";
import { table } from "../terminal/table.ts";

type Report = Readiness & { readonly agent: string };

/** `drover doctor [AGENT...]` */
export async function doctorCommand(
  named: readonly string[],
  flags: { json?: boolean; strict?: boolean },
): Promise<number> {
  const names = named.length > 0 ? named : agentNames;
  const drivers = await Promise.all(names.map((name) => loadDriver(name)));
  const reports = await Promise.all(
    drivers.map(async (driver, index) => ({ agent: names[index]!, ...(await driver.check()) })),
  );
  // Nobody has every agent, so one that is missing is a fault only if it was asked about.
  const judged = named.length > 0 ? reports : reports.filter(({ installed }) => installed);

  process.stdout.write(flags.json ? reports.map(jsonLine).join("") : describe(reports, judged));
  const ready = judged.filter(({ problems }) => problems.every(({ level }) => level === "warning" && !flags.strict));
  const enough = named.length > 0 || flags.strict ? ready.length === judged.length : true;
  return enough && ready.length > 0 ? exitCodes.completed : exitCodes.failed;
}

function describe(reports: readonly Report[], judged: readonly Report[]): string {
  const rows = reports.map(({ agent, installed, version = "installed", loggedIn, access }) =>
    installed ? [agent, version, loggedIn, access.join(", ") || "none"] : [agent, "not installed", "", ""],
  );
  const advice = judged.flatMap(({ agent, problems }) =>
    problems.map(({ level, message, fix }) => `\n${agent}: ${level}: ${message}\n${fix ? `  fix: ${fix}\n` : ""}`),
  );
  if (judged.length < reports.length) advice.push("\nTo add an agent: drover install AGENT\n");
  return table([["AGENT", "VERSION", "LOGGED IN", "ACCESS"], ...rows]) + printable(advice.join(""));
}

import { describeRecipe } from "@drover/core";
import { loadDriver } from "../agents.ts";
import { exitCodes } from "../exit-codes.ts";
import { jsonLine } from "../terminal/printable.ts";
import { Screen } from "../terminal/screen.ts";

/** `drover install AGENT` */
export async function installCommand(agent: string, flags: { dryRun?: boolean; json?: boolean }): Promise<number> {
  const driver = await loadDriver(agent);
  const recipe = await driver.install({ dryRun: true });
  process.stdout.write(flags.json ? jsonLine(recipe) : `${describeRecipe(recipe)}\n`);
  if (flags.dryRun) return exitCodes.completed;

  const screen = new Screen();
  await driver.install({ onOutput: (text) => screen.write(process.stderr, text) });
  screen.line(process.stderr, `Installed. To check it: drover doctor ${agent}`);
  return exitCodes.completed;
}

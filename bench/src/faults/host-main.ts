// The host of one trial. Its arguments are a contender's name and the agent. It sends its parent a `Report`.
import { contenders } from "./contenders.ts";
import type { Report } from "./trial.ts";

const [name, executable] = process.argv.slice(2);
const contender = contenders.find((each) => each.name === name)!;
const tell = (report: Report): void => void process.send!(report);

// A product's host lives on after a turn, so a library gets no help from the exit of this process.
process.on("disconnect", () => process.exit());

try {
  for await (const answer of contender.turn(executable!, process.cwd())) tell({ answer });
  tell({ ended: true });
} catch (error) {
  tell({ ended: true, error: String(error) });
}

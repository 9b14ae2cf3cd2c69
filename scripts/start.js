// `npm start` runs the demo, and `npm start -- ARGS` runs the drover command.
import { delimiter, join } from "node:path";
import { root, setUp } from "./pnpm.js";

setUp();

const args = process.argv.slice(2);
const pinnedAgents = join(root, "examples/node_modules/.bin");
if (args.length === 0) {
  process.env.PATH = [pinnedAgents, process.env.PATH].join(delimiter);
  await import("../examples/dist/demo.js");
} else {
  // An agent that the user has installed comes before ours. npm has moved to the checkout, so move back.
  process.env.PATH = [process.env.PATH, pinnedAgents].join(delimiter);
  process.chdir(process.env.INIT_CWD ?? ".");
  await import("../packages/cli/bin/drover.cjs");
}

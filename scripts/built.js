// `node scripts/built.js [--temporal] [COMMAND...]` installs and builds, then runs a pnpm command if there is one.
import { pnpm, setUp } from "./pnpm.js";

const temporal = process.argv[2] === "--temporal";
const command = process.argv.slice(temporal ? 3 : 2);
setUp({ temporal });
if (command.length > 0) pnpm(command);

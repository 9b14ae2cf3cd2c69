// `node scripts/built.js [COMMAND...]` installs and builds, then runs a pnpm command if there is one.
import { pnpm, setUp } from "./pnpm.js";

setUp();
if (process.argv.length > 2) pnpm(process.argv.slice(2));
